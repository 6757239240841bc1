"""What a statement tells, what it keeps back, and which commits cannot be worded fairly."""

import pytest

from outcome_bench.suites.changes.validation.result import Validation
from outcome_bench.suites.changes.wording.hints import has_hints
from outcome_bench.suites.changes.wording.redaction import Redactor
from outcome_bench.suites.changes.wording.shapes import UNTOLD_SHAPE
from outcome_bench.suites.changes.wording.statement import Statement
from outcome_bench.suites.changes.wording.substance import TOO_LITTLE
from tests.support.commits import GO, JAVASCRIPT, PYTHON, newest
from tests.support.histories import History

CODE, TESTS = "shop/price.py", "tests/test_price.py"
TOTAL = "def total(prices):\n    return sum(prices)\n"
OLD_TEST = "from shop import price\n\n\ndef test_sum():\n    assert price.total([1, 2]) == 3\n"
BEFORE = PYTHON | {CODE: TOTAL, TESTS: OLD_TEST}
FIX = "return sum(each for each in prices if each > 0)"


def with_test(*body, name="test_refunds"):
    return f"{OLD_TEST}\n\ndef {name}():\n" + "".join(f"    {line}\n" for line in body)


REFUNDS = {
    CODE: f"def total(prices):\n    {FIX}\n",
    TESTS: with_test("assert price.total([517, -2]) == 517"),
}
VALIDATION = Validation(
    fail_to_pass=(f"{TESTS}::test_refunds",),
    pass_to_pass=(f"{TESTS}::test_sum",),
    failures={f"{TESTS}::test_refunds": "AssertionError: assert 515 == 517"},
)


@pytest.fixture
def worded(tmp_path):
    """Gives a commit's statement, and its flaw."""

    def worded(message, after=REFUNDS, before=BEFORE, validation=VALIDATION, hinted=False):
        history = History(tmp_path / "shop")
        history.commit("Begin", before)
        history.commit(message, after)
        with newest(history) as (repository, found):
            statement = Statement(repository, found, validation, hinted=hinted)
            return statement.text, statement.flaw

    return worded


def items(text):
    return [line[2:] for line in text.splitlines() if line.startswith("- ")]


def test_a_statement_has_the_problem_and_nothing_of_the_tests_or_the_fix(worded):
    text, flaw = worded(
        "Leave refunds out of the total (#12)\n\n* Leave refunds out of the total\n\n"
        f"* test: cover a basket with one refund\n\nA negative price is a refund, so we {FIX}.\n\n"
        "See test_refunds and test_sum.\n\n    assert price.total([517, -2]) == 517\n\n"
        "Closes #11\nSigned-off-by: Test <test@example.invalid>"
    )
    assert text.partition("\n\nHidden tests")[0] == (
        "Leave refunds out of the total\n\nA negative price is a refund, so we […]."
    )
    assert ("517" in text, has_hints(text), flaw) == (False, False, None)


def test_hints_name_and_quote_the_failing_tests_and_make_up_for_few_words(worded):
    text, flaw = worded("Fix it", hinted=True)
    assert f"{TESTS}::test_refunds\n    AssertionError: assert 515 == 517" in text
    assert (has_hints(text), flaw) == (True, None)


@pytest.mark.parametrize(
    "quote",
    [
        "    assert total([517]) == 517",
        "    self.assertEqual(\n        total([517]),\n        517,\n    )",
        "```\n>       assert got == 517\nE       assert 515 == 517\n```",
        'Traceback (most recent call last):\n  File "a.py", line 5, in b\nValueError: 517',
        "FAILED tests/test_price.py::test_refunds[517] - assert 515 == 517",
        "--- FAIL: TestRefunds (0.00s)\n    price_test.go:9: got 515, want 517",
        "expect(total([517])).toBe(517)",
        "total([517]).should.equal(517)",
        "Expected: 517\nReceived: 515",
        "Now `assert total([517]) == 517`.",
        "So price.total([517, -2]) == 517.",
        "Fixes `tests/test_price.py::test_refunds[517]`.",
    ],
)
def test_a_quoted_test_or_failure_is_cut(quote):
    added = "+    assert price.total([517, -2]) == 517"
    patch = (
        f"diff --git a/{TESTS} b/{TESTS}\n--- a/{TESTS}\n+++ b/{TESTS}\n@@ -0,0 +1 @@\n{added}\n"
    )
    redact = Redactor(VALIDATION.fail_to_pass, patch, VALIDATION.failures.values())
    subject, last = "Leave refunds out", "We assert nothing, and expect the tests to pass."
    assert redact(f"{subject}\n\n{quote}\n\n{last}") == f"{subject}\n\n{last}"


@pytest.mark.parametrize(
    "said",
    [
        "Expected: wrap keeps the indent of each line\nActual: it drops the indent\n"
        "This breaks help text in groups.",
        "  want: no error\n  got: crashes",
        "Expected: `wrap()` returns None, and doesn't raise\nReceived: an IndexError (see below)",
        "> Expected: the width is 80\n> Actual: 每行的缩进丢失",
        "```\nExpected: it keeps the indent\n```",
        "AssertionError is raised for an empty line.\n2 failing groups show it.",
    ],
)
def test_a_description_in_the_form_of_an_issue_is_kept(said):
    assert Redactor((), "")(f"Fix wrap\n\n{said}") == f"Fix wrap\n\n{said}"


@pytest.mark.parametrize(
    "output",
    [
        "Expected: 517\nActual: 515",
        'Expected: "two long words"\nReceived: [one, two, three]',
        "want: not nil\ngot: ValueError: no such price",
        "expected: {\n  the total: is wrong\n}\nactual: undefined",
        "Expected: a till\nActual: no till",
        'Traceback (most recent call last):\n  File "a.py", line 5, in b\nValueError: it is wrong',
        "AssertionError: differ\n- one of the lines\n+ two of the lines",
        "--- FAIL: TestWrap (0.00s)\n    want: one of the lines\nexit status 1",
    ],
)
@pytest.mark.parametrize("prose", ["This breaks help text.", "Actual: it drops the indent"])
def test_output_is_cut_and_the_prose_right_after_it_is_not(output, prose):
    redact = Redactor((), "", ["AssertionError: assert 'no till' == 'a till'"])
    assert redact(f"Fix wrap\n\n{output}\n{prose}") == f"Fix wrap\n\n{prose}"


def test_only_the_commits_own_entry_of_a_changelog_is_told(worded):
    old = "# Changes\n\n## 1.0\n\n- Version 1.0 has a till that opens.\n- Sums are\n  right.\n"
    new = (
        "# Changes\n\n## Unreleased\n\n- This version has a till that opens.\n- Sums are right.\n"
        "- {func}`total` leaves\n  refunds out - by [@a](https://example.invalid/a)\n"
    )
    text, flaw = worded("Fix", REFUNDS | {"CHANGES.md": new}, BEFORE | {"CHANGES.md": old})
    assert text.startswith("Fix\n\nFor the changelog: `total` leaves refunds out\n\nHidden")
    assert flaw is None


def test_a_new_name_is_told_where_the_tests_look_for_it_and_no_other_name_is(worded):
    text, _ = worded(
        "Add taxes to the total",
        {
            CODE: "import sys\n\nNEW = sys.version_info > (3,)\n\n\n"
            "def total(prices, *, taxed=False):\n    return _inner(prices)\n\n\n"
            "def _inner(prices):\n    return sum(prices)\n\n\ndef rate():\n    return 0\n",
            "shop/tax.py": 'def rate(region):\n    """The share that is tax. More."""\n    return 1\n',
            "shop/__init__.py": "from shop.tax import rate\n",
            TESTS: with_test(
                "import sys, shop",
                "assert sys.version_info and shop.rate('north')",
                "assert price.total([], taxed=True) == 0",
            ),
        },
    )
    assert items(text) == [
        "the parameter `taxed=False` of `total`",
        "`rate(region)`, in shop/tax.py, and exported by shop/__init__.py: The share that is tax.",
    ]


def test_what_nobody_could_guess_is_told(worded):
    text, _ = worded(
        "Refuse a long basket",
        {
            CODE: "import time\n\nMOST = 40\n\n\ndef total(prices):\n    time.sleep(0)\n"
            '    print("for the log alone")\n    if len(prices) > MOST:\n'
            '        raise OverflowError(f"{len(prices)} prices are too many")\n',
            TESTS: with_test(
                "monkeypatch.setattr('time.sleep', print)",
                "price.total([1] * 40)",
                "with pytest.raises(OverflowError, match='are too many'):",
                "    price.total([1] * 99)",
            ),
        },
    )
    assert items(text) == [
        "`{len(prices)} prices are too many`",
        "the kind of error or warning is `OverflowError`",
        "the value of `MOST` is 40",
        "the code uses `time.sleep`, which they replace with a fake",
    ]


def test_a_text_is_shown_with_its_quotes_and_without_the_tests_inputs(worded):
    code = 'def total(prices):\n    return f"No price for {listed(prices)}."\n'
    check = """assert price.total(["fig", "yam"]) == "No price for 'fig', 'yam'.\" """
    text, _ = worded("Name unknown goods", {CODE: code, TESTS: with_test(check)})
    assert items(text) == ["`No price for {listed(prices)}.`, as in `No price for '…', '…'.`"]


def test_a_new_signature_is_told_if_a_fake_must_have_it(worded):
    def files(result, fake):
        return {
            CODE: f"{TOTAL}\n\ndef _parts() -> {result}:\n    return {fake}\n",
            TESTS: with_test(
                f"fake = lambda: {fake}", "monkeypatch.setattr(price, '_parts', fake)"
            ),
        }

    text, _ = worded("Drop cents", files("int", "5"), PYTHON | files("tuple[int, int]", "(5, 0)"))
    assert items(text) == ["`_parts() -> int`, in shop/price.py"]


def test_a_private_step_that_a_test_takes_before_the_changed_one_is_told(worded):
    opens = "\n\ndef _open():\n    pass\n\n\ndef _close():\n    pass\n"
    steps = "price._open()", "assert price.total([517, -2]) == 517", "price._close()"
    after = {CODE: REFUNDS[CODE] + opens, TESTS: with_test(*steps)}
    text, _ = worded("Leave refunds out of the total", after, BEFORE | {CODE: TOTAL + opens})
    assert items(text) == ["they call the private function `_open` themselves, before `total`"]


def test_names_and_texts_in_go(worded):
    old, head = "package shop\n\ntype Till struct {\n\tOpen bool\n", "package shop\n\n"
    text, _ = worded(
        "Let a till refuse a coin",
        {
            "till.go": f"{old}\tStrict bool\n}}\n\n// Take takes a coin.\n"
            'func (t Till) Take(coin int) error {\n\treturn fmt.Errorf("no coin of %d", coin)\n}\n',
            "till_test.go": f"{head}func TestTake(t *testing.T) {{\n"
            '\tif (Till{Strict: true}).Take(3).Error() != "no coin of 3" {\n\t\tt.Fail()\n\t}\n}\n',
        },
        GO | {"till.go": f"{old}}}\n", "till_test.go": head},
    )
    assert items(text) == [
        "`Till.Take(coin int) error`, in till.go: Take takes a coin.",
        "the field `Strict bool` of `Till`",
        "`no coin of %d`",
    ]


def test_names_and_texts_in_javascript(worded):
    head = "const till = require('../lib/till')\n"
    text, _ = worded(
        "Let a till greet",
        {
            "lib/till.js": "exports.greet = function (name, options) {\n"
            "  return options.loudly ? 'Good day, ' + name + '!' : ''\n}\n",
            "test/till.js": f"{head}it('greets', () => {{\n"
            "  assert.equal(till.greet('Al', {loudly: true}), 'Good day, Al!')\n})\n",
        },
        JAVASCRIPT | {"lib/till.js": "\n", "test/till.js": head},
    )
    assert items(text) == [
        "`greet(name, options)`, in lib/till.js",
        "the property `loudly`, in lib/till.js",
        "`Good day, {name}!`",
    ]


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        (
            BEFORE,
            {
                CODE: f"{TOTAL}\n\ndef main():\n    print(total([]))\n",
                "pyproject.toml": PYTHON["pyproject.toml"]
                + 'license = "MIT"\n[project.scripts]\ntill = "shop.price:main"\n',
                TESTS: with_test("assert subprocess.check_output('till')"),
            },
            'pyproject.toml will have `till = "shop.price:main"`',
        ),
        (
            JAVASCRIPT | {"test/a.js": ""},
            {
                "lib/cli.js": "console.log(0)\n",
                "package.json": JAVASCRIPT["package.json"].replace(
                    "{", '{\n"bin": "lib/cli.js",\n', 1
                ),
                "test/a.js": "it('runs', () => run(require('../package.json').bin))\n",
            },
            'package.json will have `"bin": "lib/cli.js"`',
        ),
    ],
)
def test_where_the_restored_settings_look_for_new_code_is_told(worded, before, after, told):
    assert items(worded("Print an empty total", after, before)[0]) == [told]


def test_a_text_in_the_message_is_not_cut_as_a_line_of_the_fix(worded):
    code = "FORMATS = [\n    '%d of %B in %Y'\n]\n"
    text, _ = worded("Accept '%d of %B in %Y' too (`#12`_)", REFUNDS | {CODE: TOTAL + code})
    assert text.startswith("Accept '%d of %B in %Y' too\n")


@pytest.mark.parametrize(("tests", "flaw"), [(2, None), (6, TOO_LITTLE)])
def test_a_new_form_that_many_old_tests_must_be_rewritten_for_is_not_in_words(worded, tests, flaw):
    def suite(part):
        return "".join(
            f"def test_{n}():\n    assert total([{n}]){part} == {n}\n" for n in range(tests)
        )

    after = {CODE: TOTAL.replace("sum(prices)", "sum(prices), len(prices)"), TESTS: suite("[0]")}
    validation = Validation(fail_to_pass=tuple(f"{TESTS}::test_{n}" for n in range(tests)))
    message = "Count the prices of a basket, to show on a receipt"
    assert worded(message, after, BEFORE | {TESTS: suite("")}, validation)[1] == flaw


REWRITTEN = REFUNDS | {TESTS: OLD_TEST.replace("[1, 2]) == 3", "[1, -2]) == 1")}
LONG = REFUNDS | {CODE: TOTAL + "".join(f"step_{n} = {n}\n" for n in range(60))}


@pytest.mark.parametrize(
    ("message", "after", "flaw"),
    [
        ("Fix #12", REFUNDS, TOO_LITTLE),
        ("Address review comments", REFUNDS, TOO_LITTLE),
        ("Fix a bug in total()", REFUNDS, TOO_LITTLE),
        ("Make test_refunds pass", REFUNDS, TOO_LITTLE),
        ("Add tests for refunds of prices", REFUNDS, TOO_LITTLE),
        ("Ignore refunds", REFUNDS, None),
        ("Fixed failing cases, getting tests passing", REFUNDS, TOO_LITTLE),
        ("Add one", {CODE: f"{TOTAL}ONE = 1\n", TESTS: with_test("assert price.ONE")}, None),
        ("Ignore refunds", LONG, TOO_LITTLE),
        ("计算合计时不要计入退款", REFUNDS, None),
        ("Review the sum of prices", REWRITTEN, TOO_LITTLE),
        ("Change the sum of prices to ignore refunds", REWRITTEN, None),
    ],
)
def test_a_commit_must_say_what_it_wants(worded, message, after, flaw):
    assert worded(message, after)[1] == flaw


@pytest.mark.parametrize(("more", "flaw"), [("", TOO_LITTLE), (", and round cents", None)])
def test_a_commit_must_mention_each_part_that_has_a_test_of_its_own(worded, more, flaw):
    after = {
        CODE: "def total(prices):\n    cents = sum(p for p in prices if p > 0)\n    return round(cents)\n",
        TESTS: with_test("assert price.total([1.2]) == 1", name="test_cents_are_rounded"),
    }
    validation = Validation(fail_to_pass=(f"{TESTS}::test_cents_are_rounded",))
    assert worded(f"Leave refunds out of the total{more}", after, validation=validation)[1] == flaw


@pytest.mark.parametrize(("more", "flaw"), [("", TOO_LITTLE), (", on weekdays before noon", None)])
def test_a_condition_that_only_the_code_and_its_tests_know_must_be_told(worded, more, flaw):
    name = "test_refunds_on_weekdays_before_noon"
    after = {
        CODE: f"def total(prices):\n    # Only on weekdays, before noon.\n    {FIX}\n",
        TESTS: with_test("assert price.total([-1]) == 0", name=name),
    }
    validation = Validation(fail_to_pass=(f"{TESTS}::{name}",))
    assert worded(f"Leave refunds out of the total{more}", after, validation=validation)[1] == flaw


@pytest.mark.parametrize(
    ("how", "check", "flaw"),
    [
        ("one group", "assert error.exceptions[0].exceptions[1]", UNTOLD_SHAPE),
        ("one group", "inner = error.exceptions[0]; assert inner.exceptions", UNTOLD_SHAPE),
        ("one group", "pytest.RaisesGroup(pytest.RaisesGroup(ValueError))", UNTOLD_SHAPE),
        ("one group", "assert error.exceptions[0].args", None),
        ("nested groups", "assert error.exceptions[0].exceptions[1]", None),
    ],
)
def test_a_nested_result_must_be_described(worded, how, check, flaw):
    after = REFUNDS | {TESTS: with_test("error = price.total([None])", check)}
    assert worded(f"Report every bad price of a basket in {how}", after)[1] == flaw
