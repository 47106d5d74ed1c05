"""A POST's way to its answer: received on the event loop, then planned and run in a lane.

The cache knows an answer by its plan, so the same gauges hit however they were sent. Planning can
be slow, so a process also remembers which plan a request's very bytes led to.
"""

from dataclasses import dataclass

from fastapi import Request, Response

from nordrain.downscaler import Downscaler
from nordrain.formats import Content, Format
from service.api import bodies
from service.api.answering import CACHE_STATUS, counted, in_lane, recall_or_make
from service.api.cache_keys import answer_key
from service.api.calls import Call
from service.api.compression import Encoding
from service.api.negotiation import choose_format
from service.api.resources import Resources, resources_of
from service.api.uploads import Message
from service.prediction import Plan


@dataclass(frozen=True)
class _Work:
    plan: Plan
    downscaler: Downscaler
    key: str
    """Its place in the cache."""


@dataclass(frozen=True)
class _Asked:
    request: Request
    shared: Resources
    call: Call
    format: Format
    encoding: Encoding

    async def content(self) -> tuple[Content, str]:
        """Return the answer, and what the cache had to do with it."""
        async with self.shared.uploads.receive(self.request) as message:
            if (content := await self._recall_unparsed(message)) is not None:
                return content, counted(self.request, "hit")
            work = await self._plan_in_lane(message)
            await self._remember_key(message, work)
        del message  # the body must not wait with the plan for the model
        return await recall_or_make(
            self.request, self.shared.cache, work.key, lambda: self._run_in_lane(work)
        )

    async def _plan_in_lane(self, message: Message) -> _Work:
        def prepare() -> _Work:
            tables, choices = bodies.parse(message, self.call, settings.limits)
            plan = self.call.plan(tables, choices, self.format, settings)
            downscaler = self.shared.models.get(plan.choices.model)
            key = self.encoding.key(answer_key(plan, downscaler)) if self.shared.cache else ""
            return _Work(plan, downscaler, key)

        settings, lane = self.shared.settings, self.shared.lanes.for_reading(message.body)
        # With the body read, the only thing left to receive is the news that the client hung up.
        return await lane.run(prepare, hang_up=self.request.receive)

    async def _run_in_lane(self, work: _Work) -> Content:
        def run() -> Content:
            return self.encoding.encode(work.plan.run(work.downscaler))

        return await in_lane(self.request, run, work.plan.effort)

    async def _remember_key(self, message: Message, work: _Work) -> None:
        # With a stored day, a late report makes another plan of the same bytes.
        if self.shared.own_cache and work.plan.choices.day is None:
            await self.shared.own_cache.put(self._name(message, work.downscaler), work.key.encode())

    async def _recall_unparsed(self, message: Message) -> Content | None:
        keys, answers = self.shared.own_cache, self.shared.cache
        if keys is None or answers is None:
            return None
        key = await keys.get(self._name(message, self.shared.models.get()))
        return await answers.get(str(key, "ascii")) if key else None

    def _name(self, message: Message, downscaler: Downscaler) -> str:
        path, format = self.request.scope["path"], self.format.name
        return self.encoding.key(f"{message.digest} {path} {format} {downscaler.version}")


async def answer(request: Request, call: Call) -> Response:
    format = choose_format(request, call.formats)
    encoding = Encoding.of(request, format)
    content, status = await _Asked(request, resources_of(request), call, format, encoding).content()
    headers = encoding.headers | {
        "Content-Disposition": f"inline; filename={call.file_stem}{format.suffixes[0]}",
        CACHE_STATUS: status,
    }
    return Response(content, headers=headers, media_type=format.media_type)
