from tests.plan_world import world  # noqa: F401
