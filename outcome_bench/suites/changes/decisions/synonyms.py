"""Words that programmers use in place of one another.

Commas part the groups. A word after a bar is replaced by the others, and replaces none: it is
rarer than they are, or has more meanings.
"""

from collections import defaultdict


def _by_word(groups: str, between: str | None = None) -> dict[str, list[str]]:
    found = defaultdict[str, list[str]](list)
    for group in filter(str.strip, groups.replace("\n", ",").split(",")):
        usual, _, others = (part.strip().split(between) for part in group.partition("|"))
        for word in filter(None, (*usual, *others)):
            found[word] += [each for each in usual if each != word]
    return dict(found)


VERBS = _by_word("""
get fetch lookup retrieve | obtain, set assign use define configure | put
add append attach register | insert install, remove delete drop discard | del strip unset
clear reset wipe purge | flush, create make build construct | new
generate gen render produce write, init setup prepare initialize, find locate lookup search
check verify validate ensure | assert, parse decode interpret read, format render describe present
print show display output | echo, write emit output put, send deliver transmit emit
show display include reveal, hide conceal suppress omit, disable suppress skip turn_off | prevent
without reject forbid | no, enable activate allow turn_on, allow permit accept tolerate | support
deny reject refuse forbid | block, ignore skip disregard omit, silence mute suppress hush
run execute invoke exec | call, start begin launch kick_off, stop halt end finish
abort cancel interrupt give_up, close shut_down dispose release, load read import restore
save store persist record, keep preserve retain hold, update refresh amend revise
merge combine join mix, split divide partition separate, copy clone duplicate replicate
convert transform translate coerce | cast, mark declare make tag, require demand need want
use apply prefer with, trust honor respect obey, follow chase obey honor, raise throw fail error
catch trap intercept swallow, handle process manage serve, resolve determine work_out settle
detect guess infer sniff, compute calculate derive work_out, iter iterate each yield
visit walk traverse scan, sort order arrange rank, filter select narrow pick
wrap enclose surround decorate, expand unfold explode resolve, escape quote protect encode
encode serialize pack marshal, decode deserialize unpack unmarshal
normalize canonicalize standardize tidy, redact mask obscure hide | obfuscate
truncate shorten clip trim, replace substitute swap exchange, override overwrite replace supersede
wait await block pause, retry repeat reattempt redo, list enumerate collect gather
suggest propose recommend offer, prompt ask query request, confirm approve acknowledge accept
warn alert caution notify, log record report note, force always insist enforce
limit cap restrict bound, extract pull take pick, bind attach tie connect, mount attach plug_in graft
forward relay pass_on propagate, edit modify change alter, redirect forward reroute divert
pass supply inject give, capture record collect grab, drain exhaust consume empty
clean tidy scrub sanitize, reload reread refresh renew, has contains includes holds
can may able_to could, to as into convert_to, with using given use, on upon when after
""")
"""For the first word of a function or a switch."""

WORDS = _by_word("""
max maximum most, min minimum least, default fallback standard, custom user_defined
dir directory folder, path location, filename file_name, func fn callback handler | function
hook callback listener, arg argument, param parameter, cmd command, ctx context, env environment
msg message text, err error failure, error failure exception | exc, warning caution notice
desc description summary, info details data, config settings configuration | conf cfg
opt option, value val, str string text, num number count, len length size, idx index position
char character symbol, sep separator delimiter, suffix ending
template layout format | tmpl, name label, id identifier key, type kind category
mode style strategy | policy, state status condition, source origin provenance
target destination dest, output result, content body payload, item entry element
limit cap bound, timeout deadline time_limit, delay pause wait, interval period frequency
retry attempt try, size length capacity, width columns, depth level nesting
distance difference gap, threshold cutoff limit, elapsed duration time_taken, age lifetime ttl
list set collection, group section category, map mapping table, chunk block piece
buffer buf backlog, cache store memo, pool reserve, queue backlog, alias nickname alternate_name
suggestion hint proposal, example sample demo, annotation tag note, comment remark note
usage synopsis, header heading, footer trailer epilog, choice alternative candidate
completion autocompletion | comp, directive instruction hint, validator checker verifier
parser reader decoder, writer printer emitter, formatter renderer presenter
manager controller coordinator, factory builder maker, wrapper adapter shim, helper util
auth authentication credentials, cert certificate, password passphrase secret, user account
host hostname server_name, addr address, conn connection, req request, resp response
redirect redirection forwarding, encoding charset codec, extension ext suffix
color colour coloring, style look appearance, pattern glob expression, root base top
parent ancestor, child subordinate descendant, history trail log, event signal notification
range interval span, meta metadata, step tick increment, open exclusive
return returned, value result, code status, bytes octets, stream channel, token word, line row
resource asset handle, scope extent reach, order ordering sorting, priority rank precedence
hidden invisible concealed unlisted, visible shown listed, quiet silent muted, verbose chatty detailed
required mandatory needed, optional omissible non_required, deprecated obsolete discouraged
enabled active on, disabled inactive off, strict exact, lazy deferred delayed
raw unparsed verbatim, safe secure guarded, unsafe insecure risky, valid legal acceptable
invalid illegal bad malformed, unknown unrecognized unexpected, missing absent omitted
empty blank vacant, closed finished ended, complete finished done, ready prepared, available usable
all every each, any arbitrary whatever, extra additional further
multiple many several | multi, single sole lone, exact precise, fixed static constant
first initial earliest, last final latest, next following upcoming, previous prior earlier | prev
current active, original initial unmodified, global shared universal, local own private
persistent inherited sticky, temp temporary scratch | tmp, short brief concise, long full extended
auto automatic implicit, recursive nested deep, unique distinct, sensitive aware dependent
insensitive blind agnostic, together jointly as_group, exclusive incompatible conflicting
pre before, post after, immutable unchanging frozen, readable can_read, writable can_write
executable runnable can_execute, supported accepted permitted | allowed, expected wanted anticipated
""")
"""Nouns and adjectives, for any place in a name."""

PHRASES = _by_word(
    """
cannot be/may not be/must not be/is not allowed to be | can't be/can not be/should not be
must be/has to be/needs to be/should be, must have/needs to have/has to have/should have
must contain/must include/has to contain/needs to contain, must provide/must give/must supply
must specify/must give/must provide/must state, must match/has to match/needs to match
must use/should use/ought to use, must start with/must begin with/has to start with
is required/is needed/is mandatory/must be given, are required/are needed/are mandatory
required/mandatory/needed, requires/needs/demands/calls for, expects/needs/wants/requires
not allowed/not permitted/not accepted/forbidden, not supported/not available/not implemented
does not support/does not allow/does not accept/cannot handle | doesn't support
does not exist/is missing/was not found/could not be found | doesn't exist
does not match/differs from/does not agree with/is not the same as | doesn't match
does not have/lacks/is without | doesn't have, not found/not located/not present
already exists/exists already/is already there/is already present
is deprecated/is obsolete/is being phased out/is no longer recommended
will be removed/will be dropped/will go away/is going to be removed
invalid/illegal/unacceptable/incorrect | bad, malformed/badly formed/ill-formed/garbled
unknown/unrecognized/unsupported/unexpected
unknown/unrecognized/nonexistent | no such
not a valid/not a proper/not an acceptable/not a legal, duplicate/repeated/duplicated/redundant
got/received/found/saw | recieved, provided/given/supplied/passed | specified
at least/no fewer than/a minimum of/no less than, at most/no more than/up to/a maximum of
too many/an excess of/an excessive number of, too long/overlong/excessively long/over the length limit
too large/too big/excessively large/over the size limit, exceeded/surpassed/went over/went past
multiple/several/two or more, greater than/larger than/above/more than
less than/smaller than/below/lower than, accepts/takes/allows/permits, empty/blank
instead of/rather than/in place of, did you mean/do you mean/were you looking for/do you want
more information/more details/further information/further details, timed out/took too long/ran out of time
is used/is taken/is claimed/is in use, reserved for/kept for/set aside for/meant for
available/possible/known/supported, additional/extra/further/other
""",
    "/",
)
"""For any place in a message."""

OPENINGS = _by_word(
    """
cannot/unable to/could not/failed to | can't/couldn't/can not
expected/wanted/needed/was expecting, missing/absent/omitted/unspecified
attempted to/tried to/an attempt was made to, use/try/prefer/choose
error/problem/failure/trouble, show/display/print/output, generate/create/produce/write
""",
    "/",
)
"""For the start of a sentence or a clause."""
