"""The order in which the help of `run` shows its flags."""

GROUPS = {
    "Start here": "arms model tasks repo corpus max_cost config",
    "The agent, and what it is asked to do": "agent agent_version suite history tools sandbox",
    "Choosing tasks": "families limit repeats checkpoints rev since seed",
    "Filling the memories": (
        "memory_from feedback revisit life_steps store transcripts transcripts_cwd"
    ),
    "The model": "base_url api_key_env price effort temperature context_tokens",
    "Before paying": "max_tokens pilot detect min_survival",
    "Making a claim": "plan primary predict margin",
    "Where it runs": "out jobs scheduler",
    "Limits of one trial": (
        "max_turns trial_tokens trial_seconds call_tokens call_seconds command_seconds "
        "output_characters recall_characters"
    ),
    "Grading by a second model": "judge judge_rounds judge_base_url judge_api_key_env judge_price",
}
THE_REST = "For one suite only"
