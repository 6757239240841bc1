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
get fetch lookup retrieve | obtain, set assign configure apply | put
add append attach register | insert install, remove delete drop discard | del strip unset
clear reset wipe purge | flush, create make build construct | new
generate gen render produce write, init setup prepare initialize, find locate lookup search
check verify validate ensure | assert, parse decode interpret, print show display output | echo
write emit output, send deliver transmit emit, show display include reveal
hide conceal suppress omit, disable suppress skip no | prevent, without reject forbid | no
enable activate allow use, allow permit accept support, deny reject refuse forbid | block prohibit
ignore skip disregard omit, silence mute suppress quiet, run execute invoke exec | call
start begin launch, stop halt end finish, abort cancel interrupt, close dispose release
save store persist record, keep preserve retain, merge combine join mix
split divide partition separate, copy clone duplicate, convert transform translate coerce | cast
mark declare make set, require demand need, use apply prefer, trust honor respect obey
raise throw, catch trap intercept, handle process on, resolve determine
detect guess infer determine, compute calculate derive, iter iterate loop_over
visit walk traverse scan, sort order arrange, filter select narrow, wrap enclose surround
expand resolve unpack, escape quote, encode serialize pack marshal
decode deserialize unpack unmarshal, normalize canonicalize standardize
redact mask obscure hide | obfuscate, truncate shorten clip trim, replace substitute swap
override overwrite replace, retry repeat reattempt, list enumerate collect gather
suggest propose recommend offer, confirm approve acknowledge, warn alert notify
log record report, force always enforce, limit cap restrict, extract pull pick
bind attach connect, mount attach, forward relay propagate, edit modify change alter | update
redirect forward reroute, pass supply inject provide, capture record collect, drain exhaust consume
clean tidy scrub sanitize, reload reread refresh, has contains includes, to as convert_to
with using use
""")
"""For the first word of a function or a switch."""

WORDS = _by_word("""
max maximum, min minimum, default fallback, custom user_defined, dir directory folder
path location, filename file_name, func fn callback handler | function, hook callback listener
arg argument, param parameter, cmd command, ctx context, env environment, msg message text
error failure | err, error exception | exc, desc description summary
info details data, config settings configuration | conf cfg, opt option, value | val
str string text, num number count, length size | len, position | idx, char character
separator delimiter | sep, template layout format | tmpl, name label, id identifier
type kind category, mode style strategy | policy, state status, source origin
target destination dest, output result, content body payload, item entry element, limit cap bound
timeout deadline time_limit, delay pause wait, interval period, retry attempt try
width columns, depth level nesting, distance difference, threshold cutoff limit
elapsed duration time_taken, age lifetime ttl, group section category, map mapping table
chunk block piece, alias alternate_name, suggestion hint proposal, example sample
annotation tag, comment remark note, footer trailer epilog, choice alternative candidate
completion | comp, validator checker verifier, writer printer emitter
formatter renderer, factory builder, wrapper adapter, auth authentication credentials
cert certificate, password passphrase secret, host hostname server_name, addr address
conn connection, req request, resp response, redirect redirection, encoding charset codec
extension ext suffix, color colour, root base, parent ancestor, meta metadata, step increment
return returned, value result, sorting ordering | order, priority precedence
hidden invisible concealed unlisted, visible shown listed, quiet silent muted, verbose detailed
required mandatory needed, deprecated obsolete discouraged, enabled active, disabled inactive
strict exact, lazy deferred delayed, raw unparsed verbatim, safe secure, unsafe insecure
valid legal acceptable, invalid illegal bad, unknown unrecognized unexpected
empty blank, extra additional, multiple | multi, fixed static constant
last final latest, previous prior earlier | prev, current active, original initial unmodified
global shared, persistent inherited, temp temporary scratch | tmp, short brief, auto automatic
recursive nested deep, unique distinct, sensitive aware, insensitive agnostic
together jointly as_group, exclusive incompatible, before | pre, after | post, immutable frozen
readable can_read, writable can_write, executable runnable can_execute
supported accepted permitted | allowed, expected wanted
""")
"""Nouns and adjectives, for any place in a name."""

PHRASES = _by_word(
    """
cannot be/may not be/must not be/should not be | can't be/can not be
cannot be parsed/cannot be interpreted/cannot be read/cannot be understood
must be/has to be/needs to be/should be, must have/needs to have/has to have/should have
must contain/must include/has to contain/needs to contain, must provide/must give/must supply
must specify/must give/must provide/must state, must match/has to match/needs to match
must use/should use/ought to use, must start with/must begin with/has to start with
is required/is necessary/is mandatory, are required/are needed/are mandatory
required/mandatory, requires/needs/demands/calls for, expects/needs/wants/requires
not allowed/not permitted/not accepted/forbidden, not supported/not available/not implemented
does not support/does not allow/does not accept/cannot handle | doesn't support
does not exist/was not found/could not be found | doesn't exist/cannot be found
does not match/differs from/does not agree with/is not the same as | doesn't match
does not have/lacks/is without | doesn't have, not found/not located/not present
already exists/exists already/is already there/is already present
is deprecated/is obsolete/is being phased out/is no longer recommended
will be removed/will be dropped/will go away/is going to be removed
invalid/illegal/unacceptable/incorrect | bad, malformed/badly formed/ill-formed/garbled
unknown/unrecognized/unsupported/unexpected
unknown/unrecognized/nonexistent | no such
not a valid/not a proper/not an acceptable/not a legal, duplicate/repeated/duplicated/redundant
got/received/found/was given | recieved, provided/given/supplied/passed | specified
at least/no fewer than/a minimum of/no less than, at most/no more than/up to/a maximum of
too many/an excessive number of, too long/longer than allowed/over the length limit
too large/too big/larger than allowed/over the size limit, exceeded/surpassed/went over/went past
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
expected/wanted/was expecting, missing/absent/omitted/unspecified
attempted to/tried to/an attempt was made to, use/try/switch to/please use
error/problem/failure, show/display/print/output, generate/create/produce/write
""",
    "/",
)
"""For the start of a sentence or a clause."""
