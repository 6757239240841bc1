import pytest

from tests.support.command import bench


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ("--repo .", "is not a git repository"),
        ("--arms recal,none", "Unknown arm 'recal'. Choose from:"),
        ("--arms none", "two or more arms"),
        ("--arms missing.toml,none", "Cannot read"),
        ("--model gpt-5", "Unknown model 'gpt-5'"),
        ("--model local/nothing", "Unknown local model"),
        ("--model script/magic", "script/git, script/guess"),
        ("--model openai/gpt-5", "Set OPENAI_API_KEY"),
        ("--model openai-compatible/m", "needs --base-url"),
        ("--rev nowhere", "has no commit 'nowhere'"),
        ("--rev HEAD~14", "no eligible task"),
        ("--families nope", "Unknown family"),
        ("--tasks huge", "smoke, standard"),
        ("--tools shell", "only inside a container"),
        ("--limit 0", "--limit: Input should be greater than 0"),
        ("--limit many", "--limit"),
        ("--predict 5..10", "five points are 0.05"),
        ("--nonsense", "No such option"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(sample, tmp_path, args, said):
    done = bench(
        "run",
        "--repo",
        sample.path,
        "--sandbox",
        "host",
        "--model",
        "script/git",
        *args.split(),
        status=2,
    )
    assert said in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("arms = 5", "--arms: must be a list"),
        ("limit = 2.5", "--limit: must be a whole number"),
        ("out = 5", "--out: must be text"),
        ('since = "March"', "--since: must be a day"),
    ],
)
def test_a_setting_of_the_wrong_type_is_explained_in_plain_words(tmp_path, setting, said):
    (tmp_path / "c.toml").write_text(setting)
    assert said in bench("run", "--config", "c.toml", status=2).stderr
