"""The model APIs that hosts speak. Each turns a request into the events of a script's next call."""

import json
from collections.abc import Callable
from itertools import takewhile
from uuid import uuid4

from model import Call, Edit, HostTool, Json, Model, Say, Shell, Tool

CALL_ID = "toolu_scripted"

Spelling = Callable[[Shell | Edit | Tool], HostTool]
"""Gives a call the name and the arguments of one host's tool."""


def spelled(call: Call, spelling: Spelling) -> HostTool | Say:
    return call if isinstance(call, HostTool | Say) else spelling(call)


def text_in(value: object) -> str:
    """All the text of a message or a tool's result, however the API nests it."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_in, value)))
    if isinstance(value, dict):
        keys = ("content", "parts", "functionResponse", "response", "output", "error", "text")
        return text_in([value.get(key) for key in keys])
    return value if isinstance(value, str) else ""


def heard(messages: list[Json], is_models: Callable[[Json], bool]) -> str:
    """What the host has added since the model last spoke."""
    return text_in(list(takewhile(lambda it: not is_models(it), reversed(messages)))[::-1])


def messages(model: Model, spelling: Spelling, request: Json) -> list[Json]:
    """Anthropic's Messages API. A request without tools is the host's own, as for a title."""

    def is_models(message: Json) -> bool:
        """Copilot gives news of a command in the background as a call that the model never made."""
        content = json.dumps(message["content"])
        return message["role"] == "assistant" and (CALL_ID in content or "tool_use" not in content)

    news = heard(request["messages"], is_models)
    call = spelled(model.next_call(request, news), spelling) if request.get("tools") else Say("-")
    block: Json
    if isinstance(call, Say):
        block, reason = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": call.text}
    else:
        block = {"type": "tool_use", "id": CALL_ID + uuid4().hex, "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        reason = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(model: Model, spelling: Spelling, request: Json) -> list[Json]:
    """OpenAI's Responses API. A tool's name may have a namespace and a dot in front."""
    news = heard(request["input"], lambda it: it.get("role") == "assistant" or "arguments" in it)
    call = spelled(model.next_call(request, news), spelling)
    item: Json
    if isinstance(call, Say):
        content = [{"type": "output_text", "text": call.text}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        namespace, _, name = call.name.rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{uuid4().hex}", "name": name}
        item |= {"namespace": namespace or None, "arguments": json.dumps(call.arguments)}
    response = {"id": f"response_{uuid4().hex}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def generate_content(model: Model, spelling: Spelling, request: Json) -> list[Json]:
    """Google's Gemini API."""
    news = heard(request["contents"], lambda it: it["role"] == "model")
    call = spelled(model.next_call(request, news), spelling)
    part: Json
    if isinstance(call, Say):
        part = {"text": call.text}
    else:
        part = {"functionCall": {"name": call.name, "args": call.arguments}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]
