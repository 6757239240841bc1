"""Each dialect, by the path at which it is served."""

from outcome_bench.gateway.dialects.chat import Chat
from outcome_bench.gateway.dialects.messages import Messages
from outcome_bench.gateway.dialects.protocol import Dialect
from outcome_bench.gateway.dialects.responses import Responses

DIALECTS: dict[str, Dialect] = {
    f"/v1{each.path}": each for each in (Messages(), Responses(), Chat())
}
