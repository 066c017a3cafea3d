//! Answering one HTTP request.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::header::{CONNECTION, CONTENT_TYPE};
use hyper::{Method, StatusCode};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{SENDING_TIME, Shared, page};
use crate::request::{Refusal, Reply};

const MAX_BODY: usize = 64 << 10;
/// After this, a request that the game has not begun never will be.
const GAME_TIME: Duration = Duration::from_secs(30);

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

/// Counts as a visitor until it is dropped. As a body it never ends, so each side sees at once when the other has gone.
pub(super) struct Visit {
    visits: Arc<AtomicUsize>,
    has_greeted: bool,
}

impl Visit {
    fn new(shared: &Shared) -> Self {
        shared.visits.fetch_add(1, Relaxed);
        Self { visits: shared.visits.clone(), has_greeted: false }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.visits.fetch_sub(1, Relaxed);
    }
}

impl Body for Visit {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        match std::mem::replace(&mut self.has_greeted, true) {
            false => Poll::Ready(Some(Ok(Frame::data("\n".into())))),
            true => Poll::Pending,
        }
    }
}

type Content = Either<Full<Bytes>, Visit>;
type Failure = (StatusCode, Refusal);

const JSON: &str = "application/json";

/// Passes a request to the game, and returns its answer.
async fn ask(body: Incoming, shared: &Shared) -> Result<Vec<u8>, Failure> {
    let too_large = || {
        (StatusCode::PAYLOAD_TOO_LARGE, format!("a request has at most {MAX_BODY} bytes").into())
    };
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    let body = timeout(SENDING_TIME, Limited::new(body, MAX_BODY).collect()).await;
    let body =
        body.map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the request came too slowly".into()))?;
    let request = serde_json::from_slice(&body.map_err(|_| too_large())?.to_bytes());
    // By way of a tree, so that an error in an id that was typed has no line and column of the request.
    let request = request.and_then(serde_json::from_value);
    let request = request.map_err(|error| (StatusCode::BAD_REQUEST, error.into()))?;

    let absent = || (StatusCode::SERVICE_UNAVAILABLE, "the game is not calling `serve`".into());
    let (_visit, (sender, answer)) = (Visit::new(shared), oneshot::channel());
    shared.game.try_send((request, sender)).map_err(|_| absent())?;
    let answer = timeout(GAME_TIME, answer).await.ok().and_then(Result::ok).ok_or_else(absent)?;
    let Reply(write) = answer.map_err(|refusal| (StatusCode::UNPROCESSABLE_ENTITY, refusal))?;
    write().map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.into()))
}

/// Returns the media type and the content.
async fn route(
    request: hyper::Request<Incoming>,
    shared: &Shared,
) -> Result<(&'static str, Content), Failure> {
    let (head, body) = request.into_parts();
    let path = shared.guard.admit(&head).map_err(|why| (StatusCode::FORBIDDEN, why.into()))?;
    match (&head.method, path) {
        (&Method::POST, "api") => Ok((JSON, Either::Left(ask(body, shared).await?.into()))),
        (&Method::GET, "visit") => Ok(("text/plain", Either::Right(Visit::new(shared)))),
        (&Method::GET, _) if let Some((media_type, text)) = page::file(path) => {
            Ok((media_type, Either::Left(text.into())))
        }
        _ => Err((StatusCode::NOT_FOUND, "there is no such page".into())),
    }
}

pub(super) async fn to(
    request: hyper::Request<Incoming>,
    shared: Arc<Shared>,
) -> hyper::http::Result<hyper::Response<Content>> {
    let response = HEADERS
        .into_iter()
        .fold(hyper::Response::builder(), |it, (name, value)| it.header(name, value));
    match route(request, &shared).await {
        Ok((media_type, content)) => response.header(CONTENT_TYPE, media_type).body(content),
        Err((status, refusal)) => {
            // Someone without the token is not to keep one of the few connections.
            let is_stranger = status == StatusCode::FORBIDDEN;
            let response =
                if is_stranger { response.header(CONNECTION, "close") } else { response };
            let text = serde_json::to_vec(&refusal).unwrap_or_default();
            response.status(status).header(CONTENT_TYPE, JSON).body(Either::Left(text.into()))
        }
    }
}
