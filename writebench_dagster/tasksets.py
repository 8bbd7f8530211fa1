"""The two environments as verifiers loads them, scored as `writebench env` scores them.

The modules in environments/ export these classes under the names that vf-eval imports.
"""

import asyncio
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import verifiers.v1 as vf
from openai import AsyncOpenAI
from pydantic import create_model

from writebench_dagster.api.env import rollout_metrics
from writebench_dagster.api.env_settings import scoring_settings
from writebench_dagster.api.scorer import Scorer, lasting_terms
from writebench_dagster.config.schema import SuiteOptions
from writebench_dagster.errors import WriteBenchError
from writebench_dagster.suites.creativity import CreativityOptions
from writebench_dagster.suites.elements import ElementsOptions
from writebench_dagster.text.reasoning import without_reasoning

_JUDGING = ThreadPoolExecutor(16, "writebench-judging")  # as many as a judge's provider takes at once


class OneTurnHarness(vf.Harness[vf.HarnessConfig]):
    """Asks for one reply from within this process. verifiers' default would give the writer a shell."""

    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        said = zip(("system", "user"), self.resolve_text_prompt(data), strict=True)
        messages: Any = [{"role": role, "content": text} for role, text in said if text]
        async with AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None) as client:
            await client.chat.completions.create(model=ctx.model, messages=messages)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class LocalEnvConfig(vf.SingleAgentEnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class LocalEnv(vf.SingleAgentEnv, vf.Env[LocalEnvConfig]):
    """Runs on this machine. verifiers' default would rent a sandbox for each rollout."""


class WritingData(vf.TaskData):
    """A trainer's environment server makes the task again from these fields alone."""

    environment: str
    arguments: str  # JSON


class WritingTask(vf.Task[WritingData]):
    @vf.reward()
    async def reward(self, trace: vf.Trace) -> float:
        """Raises if no judge could score the draft, since verifiers would count no reward as 0."""
        scorer = _scorer(self.data.environment, self.data.arguments)
        suite, reply = scorer.setup.suite, without_reasoning(trace.last_reply).text
        piece = suite.assemble(scorer.setup.prompts[self.data.id], 1, [reply])
        batch = await asyncio.get_running_loop().run_in_executor(_JUDGING, scorer.judge, [piece])
        metrics = rollout_metrics(suite, piece, batch.opinions[0])
        reward = metrics.pop("reward")
        trace.info.update({name: value for name, value in metrics.items() if isinstance(value, list)})
        trace.record_metrics(
            {name: value for name, value in metrics.items() if isinstance(value, int | float)}
        )
        if reward is None:
            raise WriteBenchError(" ".join(["No judge scored this draft.", *batch.faults.values()]))
        return reward


def _config_for(options: type[SuiteOptions]) -> Any:
    """Make a taskset's config from the keys that are a suite's own."""
    fields: Any = {
        name: (field.annotation, field)
        for name, field in options.model_fields.items()
        if name not in SuiteOptions.model_fields
    }
    name = options.__name__.replace("Options", "TasksetConfig")
    return create_model(name, __base__=vf.TasksetConfig, __module__=__name__, **fields)


CreativityTasksetConfig: Any = _config_for(CreativityOptions)
ElementsTasksetConfig: Any = _config_for(ElementsOptions)


class WritingTaskset(vf.Taskset[WritingTask, vf.TasksetConfig]):
    environment: ClassVar[str]

    def load(self) -> Iterator[WritingTask]:
        given = self.config.model_dump(exclude=set(vf.TasksetConfig.model_fields), exclude_defaults=True)
        arguments = json.dumps(given, sort_keys=True)
        try:
            suite = _scorer(self.environment, arguments).setup.suite
        except WriteBenchError as error:  # vf-eval would print a traceback
            raise SystemExit(str(error)) from None
        for prompt in suite.prompts:
            text = suite.script(prompt, 1).turns[0].content
            data = WritingData(id=prompt.id, prompt=text, environment=self.environment, arguments=arguments)
            yield WritingTask(data, self.config.task)


class CheckCreativity(WritingTaskset, vf.Taskset[WritingTask, CreativityTasksetConfig]):
    environment = "check-creativity"


class CreativeWriting(WritingTaskset, vf.Taskset[WritingTask, ElementsTasksetConfig]):
    environment = "creative-writing"


@cache
def _scorer(environment: str, arguments: str) -> Scorer:
    settings = scoring_settings(environment, json.loads(arguments), Path.cwd())
    (suite,) = settings.config.suites
    return Scorer(settings, suite, lasting_terms())
