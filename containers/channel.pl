# The container's end of the channel. outcome_bench/sandbox/channel.py is the other, and has the frames.
# It uses only perl-base, which every image that has apt also has.
use strict;
use Errno qw(EAGAIN);
use Fcntl qw(F_SETFL O_NONBLOCK);
use Socket;

my ($OPEN, $DATA, $ROOM, $END, $CLOSE, $PING) = 0 .. 5;
my $HEAD = 9;
my ($window, $most, $folder, @addresses) = @ARGV;
$0 = 'channel';
$SIG{PIPE} = 'IGNORE';

# Even a complaint must wait until the other end has spoken, or it could be lost.
sysread STDIN, my $received, 1;

# The agent is another user, and so can call a socket in this folder but not replace it.
umask 0;
mkdir $folder, 0755 or die "$folder: $!\n";
my @listeners = map { listener($_) } @addresses;
my (%connections, $count);
step() while 1;

sub listener {
    my ($address) = @_;
    my $is_port = $address =~ /^\d+$/;
    my $place = $is_port ? pack_sockaddr_in($address, INADDR_LOOPBACK) : pack_sockaddr_un($address);
    my $socket;
    socket($socket, $is_port ? AF_INET : AF_UNIX, SOCK_STREAM, 0)
        && bind($socket, $place) && listen($socket, SOMAXCONN) or die "$address: $!\n";
    fcntl $socket, F_SETFL, O_NONBLOCK;
    return { socket => $socket, open => 0 };
}

sub step {
    my ($readable, $writable) = ('', '');
    vec($readable, fileno STDIN, 1) = 1;
    vec($readable, fileno $_->{socket}, 1) = $_->{open} < $most for @listeners;
    for (values %connections) {
        vec($readable, fileno $_->{socket}, 1) = $_->{is_reading} && $_->{room} > 0;
        vec($writable, fileno $_->{socket}, 1) = length $_->{unwritten} > 0;
    }
    select($readable, $writable, undef, undef) > 0 or return;
    for (values %connections) {
        take($_) if vec $readable, fileno $_->{socket}, 1;
        give($_) if vec $writable, fileno $_->{socket}, 1;
    }
    vec($readable, fileno $listeners[$_]{socket}, 1) and admit($_) for 0 .. $#listeners;
    receive() if vec $readable, fileno STDIN, 1;
}

sub admit {
    my $listener = $listeners[$_[0]];
    accept(my $socket, $listener->{socket}) or return;
    fcntl $socket, F_SETFL, O_NONBLOCK;
    setsockopt $socket, Socket::IPPROTO_TCP, Socket::TCP_NODELAY, 1;
    $listener->{open}++;
    $count++;
    $connections{$count} = {
        id => $count, socket => $socket, listener => $listener,
        is_reading => 1, room => $window, unwritten => '', written => 0,
    };
    frame($OPEN, $count, $_[0]);
}

sub take {
    my ($it) = @_;
    my $size = sysread $it->{socket}, my $data, $it->{room};
    return if !defined $size && $! == EAGAIN;
    if ($size) {
        $it->{room} -= $size;
        frame($DATA, $it->{id}, $size, $data);
    } else {
        $it->{is_reading} = 0;
        frame($END, $it->{id}, 0);
    }
}

sub give {
    my ($it) = @_;
    # What a caller that has gone cannot take is dropped.
    my $size = syswrite($it->{socket}, $it->{unwritten}) // ($! == EAGAIN ? 0 : length $it->{unwritten});
    substr $it->{unwritten}, 0, $size, '';
    if (($it->{written} += $size) >= $window / 2) {
        frame($ROOM, $it->{id}, $it->{written});
        $it->{written} = 0;
    }
    return if length $it->{unwritten};
    shutdown $it->{socket}, SHUT_WR if $it->{is_ended};
    if ($it->{is_closed}) {
        $it->{listener}{open}--;
        delete $connections{$it->{id}};
    }
}

sub receive {
    sysread STDIN, $received, $window, length $received or exit;
    while (length $received >= $HEAD) {
        my ($kind, $id, $number) = unpack 'CNN', $received;
        my $size = $HEAD + ($kind == $DATA ? $number : 0);
        last if length $received < $size;
        my $data = substr substr($received, 0, $size, ''), $HEAD;
        frame($PING, 0, 0) if $kind == $PING;
        my $it = $connections{$id} or next;
        $it->{unwritten} .= $data;
        $it->{room} += $number if $kind == $ROOM;
        $it->{is_ended} = 1 if $kind == $END;
        @$it{qw(is_closed is_reading)} = (1, 0) if $kind == $CLOSE;
        give($it);
    }
}

# This may wait, as the other end always reads.
sub frame {
    my ($kind, $id, $number, $data) = @_;
    my $whole = pack('CNN', $kind, $id, $number) . $data;
    substr $whole, 0, syswrite(STDOUT, $whole) // exit, '' while length $whole;
}
