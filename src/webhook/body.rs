//! Reads request bodies within bounds on size, time and the memory of all of them together.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::pool::{Occupant, Pool};

/// Holds an update of the largest object that etcd takes, which comes twice: old and new.
const MAX_BYTES: usize = 8 << 20;
/// A body up to this size never waits for memory. A usual one has 3 kB.
const SMALL_BYTES: usize = 64 << 10;
/// What all larger bodies share.
const LARGE_BUDGET: usize = 3 * MAX_BYTES;
/// Bodies that may be on their way at once.
const MAX_ARRIVING: usize = 512;
/// How long the API server waits for a webhook by default.
const READ_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub(super) enum BodyError {
    #[error("the body is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the body did not arrive within {READ_TIMEOUT:?}")]
    TooSlow,
    #[error("too many bodies are arriving at once; try again")]
    Crowded,
    #[error("the body was cut off: {0}")]
    CutOff(#[from] hyper::Error),
}

impl BodyError {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::Crowded => StatusCode::SERVICE_UNAVAILABLE,
            Self::CutOff(_) => StatusCode::BAD_REQUEST,
        }
    }
}

/// The bounds that all request bodies share.
pub(super) struct Bodies {
    arriving: Arc<Pool>,
    /// A permit for each byte of [`LARGE_BUDGET`].
    large: Semaphore,
}

/// A whole body, which counts against the budget until dropped.
#[derive(Default)]
pub(super) struct Received<'a> {
    pub bytes: Vec<u8>,
    reservation: Option<SemaphorePermit<'a>>,
}

impl Bodies {
    pub fn new() -> Self {
        Self {
            arriving: Pool::new(MAX_ARRIVING),
            large: Semaphore::new(LARGE_BUDGET),
        }
    }

    pub async fn receive(&self, body: &mut Incoming) -> Result<Received<'_>, BodyError> {
        let occupant = Occupant::new();
        let _place = self.arriving.admit(&occupant);
        tokio::select! {
            biased;
            received = timeout(READ_TIMEOUT, self.read(body)) => {
                received.unwrap_or(Err(BodyError::TooSlow))
            }
            () = occupant.evicted() => Err(BodyError::Crowded),
        }
    }

    async fn read(&self, body: &mut Incoming) -> Result<Received<'_>, BodyError> {
        // Without a Content-Length, the body may be as large as any.
        let expected = body.size_hint().exact().unwrap_or(MAX_BYTES as u64);
        if expected > MAX_BYTES as u64 {
            return Err(BodyError::TooLarge);
        }
        let mut received = Received::default();
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame?.into_data() else {
                continue;
            };
            let length = received.bytes.len() + data.len();
            if length > MAX_BYTES {
                return Err(BodyError::TooLarge);
            }
            if length > SMALL_BYTES && received.reservation.is_none() {
                // Reserves the whole body, since bodies that each held a part could deadlock.
                received.reservation = Some(self.reserve(expected as u32).await?);
                let remaining = (expected as usize).saturating_sub(received.bytes.len());
                received.bytes.reserve_exact(remaining);
            }
            received.bytes.extend_from_slice(&data);
        }
        Ok(received)
    }

    /// Waits for room in the budget of large bodies, but leaves time to read the body afterwards.
    async fn reserve(&self, bytes: u32) -> Result<SemaphorePermit<'_>, BodyError> {
        match timeout(READ_TIMEOUT / 2, self.large.acquire_many(bytes)).await {
            Ok(Ok(reservation)) => Ok(reservation),
            _ => Err(BodyError::Crowded),
        }
    }
}

/// Reads on for a moment after a refusal. Closing on a client that is still sending would reset
/// the connection, and the client would never see why.
pub(super) fn discard(mut body: Incoming) {
    const LINGER: Duration = Duration::from_secs(2);
    if !body.is_end_stream() {
        tokio::spawn(timeout(LINGER, async move {
            while let Some(Ok(_)) = body.frame().await {}
        }));
    }
}
