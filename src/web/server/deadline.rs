//! A stream that fails when an HTTP client is too slow to ask, to listen, or to come back.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};

use super::Limits;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Request,
    Response,
    Idle,
}

/// Each phase has one deadline, which trickling bytes does not extend.
pub struct Deadlines<S> {
    stream: S,
    limits: Limits,
    phase: Phase,
    deadline: Pin<Box<Sleep>>,
}

impl<S: Unpin> Deadlines<S> {
    pub fn new(stream: S, limits: Limits) -> Self {
        Self {
            stream,
            limits,
            phase: Phase::Request,
            deadline: Box::pin(sleep(limits.request)),
        }
    }

    pub fn awaits_request(&self) -> bool {
        self.phase == Phase::Request
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.is_elapsed()
    }

    pub fn into_inner(self) -> S {
        self.stream
    }

    fn enter(&mut self, phase: Phase) {
        let allowed = match phase {
            _ if phase == self.phase => return,
            Phase::Request => self.limits.request,
            Phase::Response => self.limits.response,
            Phase::Idle => self.limits.idle,
        };
        self.phase = phase;
        self.deadline.as_mut().reset(Instant::now() + allowed);
    }

    fn poll_in_time<T>(
        &mut self,
        cx: &mut Context<'_>,
        operation: impl FnOnce(Pin<&mut S>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        // The deadline comes first: polling it also arms it for whatever the caller waits on next.
        match self.deadline.as_mut().poll(cx) {
            Poll::Ready(()) => Poll::Ready(Err(io::ErrorKind::TimedOut.into())),
            Poll::Pending => operation(Pin::new(&mut self.stream), cx),
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Deadlines<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        ready!(self.poll_in_time(cx, |stream, cx| stream.poll_read(cx, buf)))?;
        if self.phase == Phase::Idle {
            self.enter(Phase::Request);
        }
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Deadlines<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.enter(Phase::Response);
        self.poll_in_time(cx, |stream, cx| stream.poll_write_vectored(cx, bufs))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_in_time(cx, S::poll_flush))?;
        // Every body is in memory, so hyper flushes once it has written all of it.
        if self.phase == Phase::Response {
            self.enter(Phase::Idle);
        }
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_in_time(cx, S::poll_shutdown)
    }
}
