# What a SessionStart hook prints is shown to the model.
test -s "$1" || exit 0
echo "Your latest notes on this project:"
tail -n 20 "$1" | cut -c -400
