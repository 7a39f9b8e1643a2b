"""The review that the pages share. Either one request or a background job has it at a time."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated

from fastapi import Depends, Request

from spacy_pu.errors import InputError
from spacy_pu.ner.review.model_review import ModelReview
from spacy_pu.web.app import Render, page
from spacy_pu.web.job import Job


class ReviewSession:
    """A review, its latest job, and the text that was last tried."""

    def __init__(self, review: ModelReview) -> None:
        self.review, self.lock, self.tried_text = review, asyncio.Lock(), ""
        self.job = Job("Reading a sample of the corpus", review.next_term)


class JobRunningError(Exception):
    """A page was asked for during a job. The app shows the job's progress instead."""


async def _session(request: Request) -> AsyncIterator[ReviewSession]:
    session = request.app.state.session
    async with session.lock:
        if session.job.is_running and request.method == "GET":
            raise JobRunningError
        if session.job.is_running:
            raise InputError("The model is busy.", "Try again when the progress bar is full.")
        yield session


Session = Annotated[ReviewSession, Depends(_session, scope="function")]


async def _review(session: Session) -> ModelReview:
    return session.review


async def _page(request: Request, session: Session) -> Render:
    return partial(page, request, review=session.review, job=session.job)


IdleReview = Annotated[ModelReview, Depends(_review)]
Page = Annotated[Render, Depends(_page)]
