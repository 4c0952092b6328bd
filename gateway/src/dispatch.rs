//! From a queue to an endpoint. Each queue has workers of its own, so a slow one holds up no other.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use rolchat_webhooks::{Attempt, Decision, Labels, RetryPolicy};
use rolchat_webhooks_core::{Entry, Lease, Settlement, Taken, owner_token};
use rolchat_webhooks_stores::lock;
use rolchat_webhooks_stores::records::Having;

use crate::ledger::{self, QUEUES, timely};
use crate::outbox::{Parcel, State, Tried, excerpt};
use crate::plugin::Opened;
use crate::{Answer, Gateway, Result, now};

/// Longer than an attempt can take, so it needs no renewing. After a crash, it is how long an
/// attempt that was under way waits to be made again.
pub(crate) const LEASE: Duration = Duration::from_secs(30);
/// How soon a retry that has come due, or another gateway's event, is noticed.
const POLL: Duration = Duration::from_millis(100);
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(1);

/// How many workers each queue has.
#[derive(Default)]
pub(crate) struct Lanes(Mutex<HashMap<String, u32>>);

/// One worker's place in its queue's count.
struct Place(Arc<Gateway>, String);

impl Drop for Place {
    fn drop(&mut self) {
        let mut lanes = lock(&self.0.lanes.0);
        match lanes.get_mut(&self.1) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(lanes.remove(&self.1)),
        }
    }
}

impl Gateway {
    /// Starts one more worker on a queue, if it has room.
    pub(crate) fn wake(self: &Arc<Self>, queue: &str) {
        let mut lanes = lock(&self.lanes.0);
        let count = lanes.entry(queue.into()).or_default();
        if *count < self.config.concurrency {
            *count += 1;
            drop(lanes);
            self.tasks.spawn(work(Place(self.clone(), queue.into())));
        }
    }

    pub(crate) async fn watch_queues(self: Arc<Self>) {
        let watch = async {
            loop {
                let due = timely(self.ledger.0.queues(QUEUES, Having::Due)).await;
                let due = due.inspect_err(|error| log::error!("the store is unavailable: {error}"));
                due.iter().flatten().for_each(|queue| self.wake(queue));
                tokio::time::sleep(if due.is_ok() { POLL } else { PAUSE_AFTER_FAULT }).await;
            }
        };
        self.stopping.run_until_cancelled(watch).await;
    }

    /// Reports whether there was anything to take.
    async fn take_one(self: &Arc<Self>, queue: &str) -> Result<bool> {
        let lease =
            Lease { queue: queue.into(), owner: owner_token()?, ttl_ms: LEASE.as_secs() * 1000 };
        let Some(taken) = timely(self.ledger.0.take(&lease)).await? else { return Ok(false) };
        self.wake(queue);
        let id = ledger::owner_of(queue);
        let settlement = match self.registry.find(id).await? {
            Some(owner) => self.attempt(&owner, &taken).await?,
            // Its plugin was deleted, so its record goes with it.
            None => Settlement::Done(Entry {
                key: ledger::log_of(id) + &taken.key,
                value: String::new(),
                ttl_ms: 0,
            }),
        };
        timely(self.ledger.0.settle(&lease, &taken.key, &settlement)).await?;
        Ok(true)
    }

    async fn attempt(&self, owner: &Opened, taken: &Taken) -> Result<Settlement> {
        let Ok((parcel, body)) = Parcel::unpack(&taken.payload) else {
            return Ok(Settlement::Dead { reason: "damaged".into() });
        };
        let (plugin, number) = (&owner.plugin, taken.failures + 1);
        let (policy, at, start) =
            (RetryPolicy::new(plugin.scheme())?, now().seconds(), Instant::now());
        let answer = self.post(owner, &parcel, body.clone(), number, policy).await?;
        let decision = policy.decide(number, answer.result)?;
        self.metrics.attempted(decision, start.elapsed());

        let mut record = self.ledger.record(&plugin.id, parcel, &body).await?;
        let duration_ms = start.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        record.add(Tried {
            number,
            at,
            duration_ms,
            status: answer.status(),
            response: excerpt(&answer.text),
        });

        let settlement = match decision {
            Decision::Delivered => {
                (record.state, record.next_attempt_at) = (State::Delivered, None);
                return Ok(Settlement::Done(record.entry(&plugin.id)?));
            }
            Decision::Retry(pause) => {
                let pause = pause.div_f64(self.config.time_scale);
                (record.state, record.next_attempt_at) =
                    (State::Pending, Some(now().seconds() + pause.as_secs()));
                Settlement::Retry { delay_ms: pause.as_millis().try_into().unwrap_or(u64::MAX) }
            }
            Decision::DeadLetter(reason) => {
                log::warn!("{} for {} is a dead letter: {reason}", taken.key, plugin.id);
                (record.state, record.next_attempt_at) = (State::Dead, None);
                Settlement::Dead { reason: reason.into() }
            }
        };
        self.ledger.put(&record.entry(&plugin.id)?).await?;
        Ok(settlement)
    }

    async fn post(
        &self,
        owner: &Opened,
        parcel: &Parcel,
        body: Bytes,
        number: u32,
        policy: RetryPolicy,
    ) -> Result<Answer> {
        let limit = owner.plugin.max_body_bytes();
        if body.len() > limit {
            return Ok(Answer::none(
                Attempt::BodyTooLarge,
                format_args!("the body is over {limit} bytes"),
            ));
        }
        let headers = owner.signer.sign(
            &body,
            Labels { id: Some(&parcel.event_id), attempt: Some(number) },
            now(),
        )?;
        let url = parcel.url.as_ref().unwrap_or(&owner.plugin.settings.url);
        Ok(self.courier.post(url, headers, body, policy.timeout()).await)
    }
}

async fn work(place: Place) {
    let Place(gateway, queue) = &place;
    while !gateway.stopping.is_cancelled() {
        match gateway.take_one(queue).await {
            Ok(true) => {}
            Ok(false) => break,
            // Its job, if it has one, is due again when the lease ends.
            Err(problem) => {
                return log::error!(
                    "a delivery for {} must wait: {problem}",
                    ledger::owner_of(queue)
                );
            }
        }
    }
}
