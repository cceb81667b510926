import pytest

from lab.agents import AGENTS
from lab.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(params=AGENTS)
def agent(request):
    return request.param
