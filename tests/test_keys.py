"""A key goes only to the address that it was set for, and appears in no output."""

import pytest

from . import personas
from .harness import BASELINE, HF_KEY, ONE, TEACHER_KEY
from .stand_in import Http

BOOTSTRAP = f"{ONE} --stages bootstrap"
OPUS = {"MODEL": "anthropic/claude-opus-5", "API_BASE": None}


def as_anthropic(server):
    def messages_api(request):
        server.requests.append(request)
        if request.key != TEACHER_KEY:
            error = {"type": "authentication_error", "message": f"invalid x-api-key {request.key}"}
            return Http(401, {"type": "error", "error": error})
        if request.limit > 8192:
            error = {"type": "invalid_request_error", "message": f"max_tokens: {request.limit} > 8192, the maximum"}
            return Http(400, {"type": "error", "error": error})
        gold = personas.KNOWN[request.passage]
        content = [{"type": "text", "text": personas.reply_text(gold.verbalunits, gold.tokengraph)}]
        usage = dict(input_tokens=2000, output_tokens=300, cache_read_input_tokens=0, cache_creation_input_tokens=0)
        message = {"id": "1", "role": "assistant", "model": request.model, "content": content}
        return Http(200, message | {"stop_reason": "end_turn", "usage": usage})

    server.route = messages_api


def everything_written(bakeoff):
    return b"".join(path.read_bytes() for path in bakeoff.folder.rglob("*") if path.is_file()).decode(errors="replace")


def save_a_login(bakeoff):
    (bakeoff.folder / "hub").mkdir()
    (bakeoff.folder / "hub/token").write_text("hf_saved_login\n")


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"HUGGINGFACE_API_KEY": HF_KEY, "HF_TOKEN": "hf_env"}, HF_KEY),
        ({"HF_TOKEN": "hf_env"}, "hf_env"),
        ({}, "hf_saved_login"),
    ],
)
def test_the_hubs_own_token_and_billing_are_honoured_at_the_router(bakeoff, server, settings, key):
    save_a_login(bakeoff)
    router = server.pose_as("router.huggingface.co", bakeoff.folder) | {"HUGGINGFACE_API_BASE": None}
    bakeoff.run(BASELINE, **router, **{"HUGGINGFACE_API_KEY": None} | settings, HF_BILL_TO="lyceum")
    sent = {(request.headers["host"], request.key, request.headers["x-hf-bill-to"]) for request in server.requests}
    assert sent == {("router.huggingface.co", key, "lyceum")}


@pytest.mark.parametrize("token", [None, "hf_env"])
def test_the_hubs_own_token_goes_nowhere_else(bakeoff, server, token):
    save_a_login(bakeoff)
    assert "go only to Hugging Face" in bakeoff.run(BASELINE, status=1, HUGGINGFACE_API_KEY=None, HF_TOKEN=token)
    assert server.requests == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"MODEL": "litellm_proxy/anthropic/Claude Opus 5", "OPENAI_BASE_URL": "URL"}, "address in .env, as API_BASE"),
        ({"MODEL": "lm_studio/other", "LM_STUDIO_API_BASE": "URL"}, "LM_STUDIO_API_BASE would take API_KEY"),
    ],
)
def test_a_key_with_no_address_of_its_own_is_a_usage_error(bakeoff, server, teacher, settings, message):
    settings = {name: value.replace("URL", teacher.url) for name, value in settings.items()}
    assert message in bakeoff.run(BOOTSTRAP, status=2, API_BASE=None, **settings)
    assert server.requests == teacher.requests == []


def test_api_key_goes_to_the_provider_whatever_the_environment_says(bakeoff, server, teacher):
    as_anthropic(teacher)
    settings = OPUS | teacher.pose_as("api.anthropic.com", bakeoff.folder) | {"ANTHROPIC_BASE_URL": f"{server.url}/v1"}
    assert "at https://api.anthropic.com/v1" in bakeoff.run(f"{BOOTSTRAP} --dry-run", **settings)
    assert "teacher: the key was refused" in bakeoff.run(BOOTSTRAP, status=1, API_KEY="wrong-key", **settings)
    assert "3 verified" in bakeoff.run(BOOTSTRAP, **settings)
    assert {request.headers["host"] for request in teacher.requests} == {"api.anthropic.com"}
    assert set(teacher.requests[-1].body) <= {"model", "messages", "system", "max_tokens", "stream"}
    record = bakeoff.record("bootstrap")
    assert (record["teacher_address"], record["teacher_serving"]["output_cap"]) == (
        "https://api.anthropic.com/v1",
        8192,
    )
    assert record["teacher_usage"]["solutions"]["estimated_cost"] > 0


def test_the_providers_own_key_follows_its_own_address_and_is_redacted(bakeoff, teacher):
    as_anthropic(teacher)
    settings = OPUS | {"API_KEY": None, "ANTHROPIC_API_KEY": "sk-ant-ambient", "ANTHROPIC_BASE_URL": teacher.url}
    output = bakeoff.run(f"{BOOTSTRAP} --verbose", status=1, **settings)
    assert "invalid x-api-key [key]" in output and bakeoff.record("bootstrap")["error"]
    assert "sk-ant-ambient" not in output + everything_written(bakeoff)


def test_a_password_in_an_address_is_redacted_in_every_form(bakeoff, server):
    server.respond = lambda request: Http(401, f"{request.key} is me:se sam, from se%20sam")
    output = bakeoff.run(BASELINE, status=1, HUGGINGFACE_API_BASE=server.url.replace("//", "//me:se%20sam@"))
    secrets = "se sam", "se%20sam", server.requests[0].key.removeprefix("Basic ")
    assert [secret for secret in secrets if secret in output + everything_written(bakeoff)] == []
