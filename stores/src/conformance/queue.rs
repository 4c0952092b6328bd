//! The rules for queues.

use futures_util::future::join_all;
use rolchat_webhooks_core::{
    Admission, Backlog, Found, Job, Lease, Queue, Settlement, StoreResult, Taken,
};

use super::{LONG_MS, RACERS, SHORT_MS, Suite, require, unguarded};

const PAYLOAD: &[u8] = b"\0\xff\r\n'\\u0000";

pub(super) async fn check(suite: &Suite, queue: &dyn Queue) -> StoreResult<()> {
    let jobs = |name| Jobs { suite, queue, name: suite.key(name) };
    enqueueing(&jobs("enqueueing")).await?;
    failing(&jobs("failing")).await?;
    racing(&jobs("racing")).await?;
    leasing(&jobs("leasing")).await
}

async fn enqueueing(jobs: &Jobs<'_>) -> StoreResult<()> {
    let Jobs { suite, queue, .. } = jobs;
    for owner in ["first", "first", "second"] {
        let found = jobs.enqueue("a", owner).await?;
        require(found.claim.as_deref() == Some("first"), "enqueue admits as admit does")?;
    }
    queue.enqueue(&unguarded(suite.entry("other claim", "x")), &jobs.job("a")).await?;
    let guards = vec![suite.entry("other claim", "y")];
    queue
        .enqueue(&Admission { guards, claim: suite.entry("blocked", "x") }, &jobs.job("b"))
        .await?;
    require(jobs.counts().await? == (1, 0), "only a new claim with a new key adds a job")?;
    let elsewhere = Lease { queue: suite.key("elsewhere"), ..jobs.lease("stranger", LONG_MS) };
    require(queue.take(&elsewhere).await?.is_none(), "queues are separate")?;

    let lease = jobs.lease("one", LONG_MS);
    for _ in 0..2 {
        let expected = Taken { key: "a".into(), payload: PAYLOAD.into(), failures: 0, claims: 1 };
        require(
            queue.take(&lease).await? == Some(expected),
            "take gives the exact job, however often it is repeated",
        )?;
    }
    require(jobs.take("two").await?.is_none(), "a job under lease is not taken")?;
    jobs.finish("a").await?;
    require(
        queue.backlog(&jobs.name).await? == Backlog::default(),
        "done deletes the job, whoever owns it",
    )?;
    require(suite.probe("done").await? == "a", "done writes its entry")?;
    jobs.enqueue("a", "first").await?;
    require(
        queue.take(&lease).await?.is_none(),
        "a repeated enqueue does not bring a finished job back",
    )
}

async fn failing(jobs: &Jobs<'_>) -> StoreResult<()> {
    let Jobs { queue, name, .. } = jobs;
    let dead = Settlement::Dead { reason: "it's \"é\"".into() };
    for key in ["b", "B", "a"] {
        jobs.enqueue(key, "x").await?;
        require(
            !queue.redrive(name, key).await? && !queue.discard(name, key).await?,
            "only dead jobs are redriven or discarded",
        )?;
        jobs.take("one").await?;
        jobs.settle("stranger", key, &dead).await?;
        for _ in 0..2 {
            jobs.settle("one", key, &Settlement::Retry { delay_ms: 0 }).await?;
        }
        require(
            jobs.take("two").await? == Some((1, 1)),
            "a retry counts one failure, from the owner only",
        )?;
        jobs.settle("two", key, &dead).await?;
    }
    require(
        jobs.take("three").await?.is_none() && jobs.counts().await? == (0, 3),
        "a dead job is counted, and not taken",
    )?;

    for (after, limit, keys) in [("", 2, &["B", "a"][..]), ("a", 9, &["b"]), ("b", 9, &[])] {
        let page = queue.dead(name, after, limit).await?;
        require(
            page.iter().map(|job| &job.key).eq(keys),
            "dead jobs are listed in the order of their keys' bytes",
        )?;
        let whole = page.iter().all(|job| {
            job.payload == PAYLOAD
                && job.failures == 2
                && job.reason == "it's \"é\""
                && job.died_at_ms > 0
        });
        require(whole, "a dead job keeps its payload, failures and reason")?;
    }
    require(
        queue.redrive(name, "a").await? && jobs.take("four").await? == Some((0, 1)),
        "a redriven job starts afresh",
    )?;
    require(
        queue.discard(name, "b").await? && jobs.counts().await? == (1, 1),
        "discard deletes one dead job",
    )?;
    jobs.finish("a").await?;
    jobs.finish("B").await?;
    require(jobs.counts().await? == (0, 0), "a late done deletes a dead job too")
}

async fn racing(jobs: &Jobs<'_>) -> StoreResult<()> {
    let racers: Vec<_> = (0..RACERS).map(|racer| racer.to_string()).collect();
    let enqueues = racers
        .iter()
        .zip(["a", "b", "c", "d"].iter().cycle())
        .map(|(racer, key)| jobs.enqueue(key, racer));
    for enqueued in join_all(enqueues).await {
        enqueued?;
    }
    let mut taken = 0;
    for take in join_all(racers.iter().map(|racer| jobs.take(racer))).await {
        taken += usize::from(take?.is_some());
    }
    require(taken == 4, "under concurrent calls each job is added once and taken once")?;
    for key in ["a", "b", "c", "d"] {
        jobs.finish(key).await?;
    }
    Ok(())
}

async fn leasing(jobs: &Jobs<'_>) -> StoreResult<()> {
    let Jobs { suite, queue, .. } = jobs;
    for key in ["extended", "delayed", "lapsed"] {
        jobs.enqueue(key, "x").await?;
        queue.take(&jobs.lease(key, SHORT_MS)).await?;
        if key == "extended" {
            require(queue.extend(&jobs.lease(key, LONG_MS), key).await?, "the owner can extend")?;
        } else if key == "delayed" {
            jobs.settle(key, key, &Settlement::Retry { delay_ms: LONG_MS }).await?;
        }
    }
    suite.outwait_short_entries().await;

    require(
        jobs.take("heir").await? == Some((0, 2)),
        "a job whose lease ran out is taken again, and counted",
    )?;
    require(jobs.take("late").await?.is_none(), "an extended or delayed job is not due")?;
    require(
        !queue.extend(&jobs.lease("lapsed", LONG_MS), "lapsed").await?,
        "a former owner cannot extend",
    )?;
    let age = queue.backlog(&jobs.name).await?.oldest_age_ms;
    require(
        age.is_some_and(|age| (SHORT_MS..LONG_MS).contains(&age)),
        "the backlog has its oldest job's age",
    )?;
    for key in ["extended", "delayed", "lapsed"] {
        jobs.finish(key).await?;
    }
    Ok(())
}

/// One queue under test.
struct Jobs<'a> {
    suite: &'a Suite,
    queue: &'a dyn Queue,
    name: String,
}

impl Jobs<'_> {
    fn job(&self, key: &str) -> Job {
        Job { queue: self.name.clone(), key: key.into(), payload: PAYLOAD.into() }
    }

    fn lease(&self, owner: &str, ttl_ms: u64) -> Lease {
        Lease { queue: self.name.clone(), owner: [&self.name, owner].concat(), ttl_ms }
    }

    async fn enqueue(&self, key: &str, owner: &str) -> StoreResult<Found> {
        let mut claim = self.suite.entry(key, owner);
        claim.key = [&self.name, ":claim:", key].concat();
        self.queue.enqueue(&unguarded(claim), &self.job(key)).await
    }

    /// The failures and claims of the job that this owner gets.
    async fn take(&self, owner: &str) -> StoreResult<Option<(u32, u32)>> {
        Ok(self
            .queue
            .take(&self.lease(owner, LONG_MS))
            .await?
            .map(|job| (job.failures, job.claims)))
    }

    async fn settle(&self, owner: &str, key: &str, how: &Settlement) -> StoreResult<()> {
        self.queue.settle(&self.lease(owner, LONG_MS), key, how).await
    }

    async fn finish(&self, key: &str) -> StoreResult<()> {
        self.settle("anyone", key, &Settlement::Done(self.suite.entry("done", key))).await
    }

    async fn counts(&self) -> StoreResult<(u64, u64)> {
        self.queue.backlog(&self.name).await.map(|backlog| (backlog.pending, backlog.dead))
    }
}
