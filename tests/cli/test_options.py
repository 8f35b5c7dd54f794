from typing import get_type_hints

from survidx.cli.people import people
from survidx.cli.query import query
from survidx.records import Kind, Method
from survidx.search.people import PeopleMethod


def test_the_choices_that_are_repeated_to_spare_imports_are_the_librarys():
    assert get_type_hints(query)["method"] == Method
    assert get_type_hints(query)["kind"] == Kind | None
    assert get_type_hints(people)["method"] == PeopleMethod
