"""A new Streamlit may rename whatever it does not document."""

import ast
from types import ModuleType

import streamlit as st
from streamlit.testing.v1 import AppTest

from mercari_core.errors import InputError
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui import internals

DOCUMENTED_MODULES = {"column_config", "components", "typing"}


def streamlit_names(tree):
    """The first name after `streamlit.` in each import and attribute."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("st"), name):
                yield name
            case ast.Import(names) | ast.ImportFrom(names=names):
                for alias in names:
                    path = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".")
                    if path.startswith("streamlit."):
                        yield path.split(".")[1]


def is_documented(name):
    is_module = isinstance(getattr(st, name, st), ModuleType)
    return name in DOCUMENTED_MODULES or not (is_module or name.startswith("_"))


def test_only_one_module_uses_private_names():
    files = [*APP_DIR.glob("*.py"), *APP_DIR.glob("pages/*.py")]
    users = {
        file.name
        for file in (*files, *APP_DIR.glob("mercari_core/ui/**/*.py"))
        if not all(map(is_documented, streamlit_names(ast.parse(file.read_bytes()))))
    }
    assert users == {"internals.py"}


def owner_or_not():
    import streamlit as st

    from mercari_core.ui.owner.gate import is_owner

    st.text(is_owner())


def test_once_they_are_renamed_nothing_fails_and_nobody_becomes_the_owner(monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    assert AppTest.from_function(owner_or_not).run().text[0].value == "True"
    monkeypatch.setattr(internals, "import_module", ModuleType)
    assert AppTest.from_function(owner_or_not).run().text[0].value == "False"
    assert internals.session_id() is None and internals.is_connected("any")
    internals.upload_remover("any")()
    assert type(internals.error_that_reruns("Not saved.")) is InputError
