"""Runs each real host for one prompt, with a script as its model. The script must reach its end."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import protocols
from model import LAST_WORDS, Edit, HostTool, Json, Model, Script, Shell, Tool, serve
from project import Project

PROMPT = "Do the work."

Driver = Callable[[Project, Script], Model]


@contextmanager
def playing(
    script: Script,
    protocol: Callable[[Model, protocols.Spelling, Json], list[Json]],
    spelling: protocols.Spelling,
) -> Iterator[tuple[Model, str]]:
    model = Model(script)
    with serve(partial(protocol, model, spelling)) as url:
        yield model, url
    model.assert_finished()


def claude_code(
    project: Project, script: Script, *options: str, prompt: str = PROMPT, server: str = "tallybook"
) -> Model:
    def spelling(call: Shell | Edit | Tool) -> HostTool:
        match call:
            case Shell(command):
                return HostTool("Bash", {"command": command})
            case Edit(path, old, new):
                return HostTool(
                    "Edit", {"file_path": str(path), "old_string": old, "new_string": new}
                )
            case Tool(name, arguments):
                return HostTool(f"mcp__{server}__{name}", arguments)

    with playing(script, protocols.messages, spelling) as (model, url):
        # The list stands for the user's answers to permission prompts.
        allowed = f"--allowedTools=Bash,Read,Edit,Agent,EnterWorktree,mcp__{server}"
        variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "unused"}
        project.run(
            "claude",
            "--permission-mode=default",
            allowed,
            *options,
            "-p",
            prompt,
            variables=variables,
        )
    return model


def copilot(project: Project, script: Script) -> Model:
    def spelling(call: Shell | Edit | Tool) -> HostTool:
        match call:
            case Shell(command):
                arguments = {"command": command, "description": "Run", "initial_wait": 300}
                return HostTool("bash", arguments)
            case Edit(path, old, new):
                return HostTool("edit", {"path": str(path), "old_str": old, "new_str": new})
            case Tool(name, arguments):
                return HostTool(f"tallybook-{name}", arguments)

    with playing(script, protocols.messages, spelling) as (model, url):
        variables = {
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": "unused",
        }
        project.run("copilot", "--model", "claude-sonnet-4.5", "-p", PROMPT, variables=variables)
    return model


def codex(project: Project, script: Script) -> Model:
    def spelling(call: Shell | Edit | Tool) -> HostTool:
        match call:
            case Shell(command):
                return HostTool("exec_command", {"cmd": command, "yield_time_ms": 30_000})
            case Edit(path, old, new):
                patch = (
                    f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
                )
                return spelling(Shell(f"apply_patch <<'END'\n{patch}\nEND"))
            case Tool(name, arguments):
                return HostTool(f"mcp__tallybook.{name}", arguments)

    with playing(script, protocols.responses, spelling) as (model, url):
        (project.home / ".codex").mkdir(exist_ok=True)
        (project.home / ".codex/config.toml").write_text(f"""
            model = "scripted"
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            [projects."{project.main}"]
            trust_level = "trusted"
        """)
        # The flag stands for the user's answer in `/hooks`.
        trust = "--dangerously-bypass-hook-trust"
        project.run("codex", "exec", "--sandbox", "workspace-write", trust, PROMPT)
    return model


def gemini(
    project: Project, script: Script, *, at_terminal: bool = False, silence_seconds: int = 300
) -> Model:
    """Gemini has a person confirm a command whose options came from an MCP server, as those of a
    task's check do. Without a terminal it refuses the command."""

    def spelling(call: Shell | Edit | Tool) -> HostTool:
        match call:
            case Shell(command):
                return HostTool("run_shell_command", {"command": command})
            case Edit(path, old, new):
                change = {"old_string": old, "new_string": new, "instruction": "Change the line."}
                return HostTool("replace", {"file_path": str(path)} | change)
            case Tool(name, arguments):
                return HostTool(f"mcp_tallybook_{name}", arguments)

    folder = project.home / ".gemini"
    folder.mkdir(exist_ok=True)
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"shell": {"inactivityTimeout": silence_seconds}},
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "trustedFolders.json").write_text(json.dumps({str(project.tree): "TRUST_FOLDER"}))
    with playing(script, protocols.generate_content, spelling) as (model, url):
        command = ["gemini", "--model", "scripted", "--approval-mode", "yolo"]
        variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "unused", "TERM": "xterm"}
        if at_terminal:
            with project.terminal([*command, "-i", PROMPT], variables) as terminal:
                while terminal.wait_for("Allow once", LAST_WORDS.text) != LAST_WORDS.text:
                    terminal.type("\r")
                terminal.type("/quit")
                terminal.type("\r")
        else:
            project.run(*command, "-p", PROMPT, variables=variables)
    return model
