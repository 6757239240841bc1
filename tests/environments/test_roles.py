"""Which files are source, and which are restored with the tests."""

import pytest

from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.protocol import Role
from outcome_bench.environments.python.runner import Pytest
from outcome_bench.environments.registry import project_of
from outcome_bench.environments.tree import Tree
from outcome_bench.environments.usage import corrected
from outcome_bench.records.design import Recipe
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.scoring.exam import Exam

PYTHON = {
    Role.SOURCE: {
        "shop/__init__.py": 'from .range_test import test_range\nRATES = HERE / "data" / "rates.json"\n',
        "shop/range_test.py": "def test_range(values): pass\n",
        "shop/snapshots/__init__.py": "",
        "shop/templates/bill.html": "",
        "shop/defaults.py": 'open(HERE / "baseline" / name)\n# See fixtures/order.json\n',
        "shop/baseline/euro.json": "",
        "sign_test.py": "def signs(values): pass\n",
        "till/__init__.py": 'files("till.words")\n',
        "till/words/en.txt": "",
        "till/logo.txt": "",
        "data/rates.json": "",
        "scripts/renew.py": 'open("fixtures/order.json", "w")\n',
    },
    Role.TEST: {
        "tests/test_shop.py": (
            'import sign_test, test_helpers\nCASES = ROOT / "orders"\nread("data/totals.csv")\n'
            'load("bill.txt")\nopen("shop/templates/bill.html")\nopen("data/rates.json")\n'
            'open("till/expected_bill.txt", "till/sheets/sums.csv", "till/words/en.txt")\n'
            'import till\nopen("till/logo.txt")\n'
        ),
        "test_helpers.py": "def make(): pass\n",
        "shop/cart_test.py": "def test_cart(): assert 1\n",
    },
    Role.SUPPORT: {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
        "fixtures/order.json": "",
        "fixtures/program.py": "",
        "golden/total": "",
        "orders/one/in.yaml": "",
        "data/totals.csv": "",
        "bill.txt": "",
        "shop/cassettes/pay.yaml": "",
        "shop/bill.approved.txt": "",
        "till/expected_bill.txt": "",
        "till/sheets/sums.csv": "",
    },
}
GO = {
    Role.SOURCE: {
        "shop.go": 'package shop\nimport "example.com/shop/snapshots"\n//go:embed words.txt\n',
        "words.txt": "",
        "snapshots/store.go": "package snapshots\n",
    },
    Role.TEST: {
        "shop_test.go": 'package shop\nos.ReadFile("words.txt")\nfilepath.Glob("cases/*")\n',
        "bill/bill_test.go": 'package bill\nos.ReadFile("want.txt")\n',
    },
    Role.SUPPORT: {"go.mod": "module example.com/shop\n", "cases/a.in": "", "bill/want.txt": ""},
}
JAVASCRIPT = {
    Role.SOURCE: {
        "index.js": 'const range = require("./lib/range_test"), app = require("./lib/app");\n',
        "lib/range_test.js": "exports.within = () => true;\n",
        "lib/app.js": 'require("../locales/en.json");\n',
        "locales/en.json": "",
    },
    Role.TEST: {
        "test/app.js": 'require("../lib/app"); require("../examples/a"); read("locales/en.json")'
    },
    Role.SUPPORT: {
        "package.json": '{"scripts": {"test": "mocha"}}',
        "examples/a.js": "",
        "lib/snapshots/app.txt": "",
    },
}
OWN = {
    Role.SOURCE: {
        "till.sh": ". ./range_test.sh\ncat share/rates\n",
        "range_test.sh": "",
        "share/rates": "",
    },
    Role.TEST: {"tests/test_till.sh": "diff out wanted/total\ncat share/rates\n"},
    Role.SUPPORT: {"wanted/total": "", "fixtures/a.txt": ""},
}


@pytest.mark.parametrize("project", [PYTHON, GO, JAVASCRIPT, OWN])
def test_a_files_role_follows_from_who_uses_it(history, project):
    files = {path: text for each in project.values() for path, text in each.items()}
    head = history.commit("Begin", files)
    recipe = Recipe(test="sh check > {report}" if project is OWN else "")
    with Repository.open(locate(history.path), [head]) as repository:
        tree = Tree(repository, head)
        runner = corrected(project_of(tree, list(files), recipe).runner, tree)
    wanted = {path: role for role in project for path in project[role]}
    assert {path: runner.role(path) for path in files} == wanted


def test_a_new_module_that_is_named_like_a_test_is_scored_if_the_code_imports_it():
    files = {
        "shop/a.py": "from shop.range_test import within  # See cart_test.py\nimport test_new",
        "shop/b.py": "# As in bill_test.py",
        "shop/range_test.py": "within = min",
        "shop/bill_test.py": "assert True",
        "test_new.py": "assert True",
    }
    made = {
        path: f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
        + "@@ -0,0 +1 @@\n"
        + "".join(f"+{line}\n" for line in text.split("\n"))
        for path, text in files.items()
    }
    scored = Exam(Pytest(), made["test_new.py"]).scored_part("".join(made.values()))
    assert patches.paths(scored) == ["shop/a.py", "shop/b.py", "shop/range_test.py"]
