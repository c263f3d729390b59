//! Replicas that campaign for a Lease in memory, on paused time.

use std::sync::Arc;
use std::time::Duration;

use hyper::StatusCode;
use k8s_openapi::api::coordination::v1::LeaseSpec;
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::Elector;
use super::client::{LeaseClient, StoredLease};
use super::notes::Notes;
use crate::cluster::api::ApiError;

const DURATION: Duration = Duration::from_secs(15);
const LATENCY: Duration = Duration::from_millis(10);

/// The API server's copy of the Lease.
type SharedLease = Arc<Mutex<Option<StoredLease>>>;

/// What goes wrong with one replica's requests.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    WritesRefused,
    RequestsHang,
}

#[derive(Clone)]
struct FakeClient {
    lease: SharedLease,
    fault: Arc<Mutex<Fault>>,
}

impl FakeClient {
    async fn travel(&self) {
        sleep(LATENCY).await;
        if *self.fault.lock() == Fault::RequestsHang {
            std::future::pending::<()>().await;
        }
    }

    async fn write(&self, expected: Option<&str>, spec: LeaseSpec) -> Result<(), ApiError> {
        self.travel().await;
        if *self.fault.lock() == Fault::WritesRefused {
            return Err(ApiError::refused(StatusCode::FORBIDDEN, b"forbidden"));
        }
        let mut lease = self.lease.lock();
        let current = lease.as_ref().map(|lease| lease.resource_version.as_str());
        if current != expected {
            return Err(ApiError::refused(StatusCode::CONFLICT, b"conflict"));
        }
        let version: u64 = current.map_or(0, |version| version.parse().unwrap());
        *lease = Some(StoredLease {
            resource_version: (version + 1).to_string(),
            spec,
            notes: Notes::default(),
        });
        Ok(())
    }
}

impl LeaseClient for FakeClient {
    fn name(&self) -> &str {
        "riskgate"
    }

    async fn get(&self) -> Result<Option<StoredLease>, ApiError> {
        self.travel().await;
        Ok(self.lease.lock().clone())
    }

    async fn create(&self, spec: LeaseSpec) -> Result<(), ApiError> {
        self.write(None, spec).await
    }

    async fn update(
        &self,
        resource_version: &str,
        spec: LeaseSpec,
        _: Notes,
    ) -> Result<(), ApiError> {
        self.write(Some(resource_version), spec).await
    }

    async fn release(&self, resource_version: &str) -> Result<(), ApiError> {
        let mut spec = stored_spec(&self.lease);
        spec.holder_identity = None;
        self.write(Some(resource_version), spec).await
    }
}

struct Replica {
    elector: Arc<Elector<FakeClient>>,
    fault: Arc<Mutex<Fault>>,
    campaign: JoinHandle<()>,
}

impl Replica {
    fn start(identity: &str, lease: &SharedLease) -> Self {
        let fault = Arc::new(Mutex::new(Fault::None));
        let client = FakeClient {
            lease: lease.clone(),
            fault: fault.clone(),
        };
        let elector = Arc::new(Elector::with_client(client, identity.to_owned(), DURATION));
        let campaign = tokio::spawn({
            let elector = elector.clone();
            async move { elector.campaign().await }
        });
        Self {
            elector,
            fault,
            campaign,
        }
    }

    fn suffer(&self, fault: Fault) {
        *self.fault.lock() = fault;
    }
}

fn stored_spec(lease: &SharedLease) -> LeaseSpec {
    lease.lock().clone().unwrap().spec
}

/// A leader named "first" and a follower named "second", some renewals after both started.
async fn leader_and_follower(lease: &SharedLease) -> (Replica, Replica) {
    let leader = Replica::start("first", lease);
    sleep(Duration::from_secs(1)).await;
    let follower = Replica::start("second", lease);
    sleep(DURATION).await;
    (leader, follower)
}

/// How long `successor` takes to become the leader. Fails if `leader` ever leads at the same time.
async fn time_to_take_over(leader: &Replica, successor: &Replica) -> Duration {
    let started = Instant::now();
    while !successor.elector.is_leader() {
        assert!(started.elapsed() < 2 * DURATION, "nobody took over");
        sleep(LATENCY).await;
    }
    assert!(!leader.elector.is_leader(), "two replicas lead at once");
    started.elapsed()
}

#[tokio::test(start_paused = true)]
async fn of_replicas_that_start_together_one_leads_and_stays_the_leader() {
    let lease = SharedLease::default();
    let replicas = ["a", "b", "c"].map(|identity| Replica::start(identity, &lease));
    for second in 1..=120 {
        sleep(Duration::from_secs(1)).await;
        let leaders = replicas
            .iter()
            .filter(|replica| replica.elector.is_leader());
        assert_eq!(leaders.count(), 1, "after {second} s");
    }
    assert_eq!(stored_spec(&lease).lease_transitions, Some(0));
}

#[tokio::test(start_paused = true)]
async fn a_leader_that_cannot_renew_stops_before_another_takes_over() {
    for fault in [Fault::WritesRefused, Fault::RequestsHang] {
        let lease = SharedLease::default();
        let (leader, follower) = leader_and_follower(&lease).await;
        leader.suffer(fault);
        let took = time_to_take_over(&leader, &follower).await;
        assert!(took <= DURATION, "took {took:?}");
        let spec = stored_spec(&lease);
        assert_eq!(spec.holder_identity.as_deref(), Some("second"));
        assert_eq!(spec.lease_transitions, Some(1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_leader_survives_one_request_that_hangs() {
    let (leader, _follower) = leader_and_follower(&SharedLease::default()).await;
    leader.suffer(Fault::RequestsHang);
    for second in 1..=30 {
        sleep(Duration::from_secs(1)).await;
        if second == 3 {
            leader.suffer(Fault::None);
        }
        assert!(leader.elector.is_leader(), "after {second} s");
    }
}

#[tokio::test(start_paused = true)]
async fn a_leader_that_resigns_is_followed_at_the_next_read() {
    let (leader, follower) = leader_and_follower(&SharedLease::default()).await;
    leader.campaign.abort();
    leader.elector.resign().await.unwrap();
    let took = time_to_take_over(&leader, &follower).await;
    assert!(took <= DURATION / 6, "took {took:?}");
}

#[tokio::test(start_paused = true)]
async fn a_follower_that_resigns_leaves_the_lease_alone() {
    let lease = SharedLease::default();
    let (_leader, follower) = leader_and_follower(&lease).await;
    follower.campaign.abort();
    follower.elector.resign().await.unwrap();
    assert_eq!(
        stored_spec(&lease).holder_identity.as_deref(),
        Some("first")
    );
}

#[tokio::test(start_paused = true)]
async fn when_nobody_can_renew_every_replica_sees_that_nobody_leads() {
    for fault in [Fault::WritesRefused, Fault::RequestsHang] {
        let (first, second) = leader_and_follower(&SharedLease::default()).await;
        let replicas = [first, second];
        let see_a_leader = || {
            replicas
                .each_ref()
                .map(|replica| replica.elector.sees_a_leader())
        };
        let suffer = |fault| {
            for replica in &replicas {
                replica.suffer(fault);
            }
        };
        assert_eq!(see_a_leader(), [true, true]);
        suffer(fault);
        sleep(DURATION).await;
        assert_eq!(see_a_leader(), [false, false]);
        suffer(Fault::None);
        sleep(DURATION).await;
        assert_eq!(see_a_leader(), [true, true]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_lease_that_a_dead_replica_left_is_no_sign_of_a_leader() {
    let lease = SharedLease::default();
    let dead = Replica::start("dead", &lease);
    sleep(Duration::from_secs(1)).await;
    dead.campaign.abort();
    let newcomer = Replica::start("newcomer", &lease);
    sleep(DURATION / 2).await;
    assert!(!newcomer.elector.sees_a_leader());
    sleep(DURATION / 2).await;
    assert!(newcomer.elector.is_leader());
}
