# Makes the Go in /opt/go/root work without a network, and compiles its standard library.
# Settings are in go.env, since an agent's shell may not pass variables on.
rm -rf /opt/go/root/test/ /opt/go/root/api/
ln -sf /opt/go/root/bin/go /opt/go/root/bin/gofmt /usr/local/bin/
mv /opt/go/root/go.env /opt/go/online.env
cat > /opt/go/root/go.env <<END
GOTOOLCHAIN=local
GOPROXY=off
GOSUMDB=off
GOFLAGS=-vet=off
GOCACHE=/tmp/go-cache
GOPATH=/tmp/go
GOMODCACHE=/opt/go/downloads
CGO_ENABLED=0
END
mkdir -p /opt/go/downloads
GOCACHE=/opt/go/cache go build std
