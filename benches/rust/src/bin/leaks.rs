//! Does the time to refuse a signature show how much of it was right?
//!
//! One class of forgeries is wrong in its first byte alone, and the other in its last. A comparison
//! that stops at the first difference tells them apart, and is run too, to show that this can see it.

use std::hint::black_box;

use dudect_bencher::rand::RngExt as _;
use dudect_bencher::{BenchRng, Class, CtRunner, ctbench_main};
use hmac::Mac as _;
use http::{HeaderMap, HeaderName, HeaderValue};
use rolchat_webhooks::{BoxError, Verifier};
use rolchat_webhooks_benches::{Tuned, now};

const SECRET: &str = "a-secret-that-only-this-test-uses";
const BODY: &[u8] = b"{}";
const ROUNDS: usize = 5000;
/// Few enough to stay in the processor's cache, where the least noise is.
const AT_A_TIME: usize = 200;

fn measure(
    runner: &mut CtRunner,
    random: &mut BenchRng,
    accepts: impl Fn(&HeaderMap) -> bool,
) -> Result<(), BoxError> {
    let timestamp = now().to_string();
    let mac = Tuned::new(SECRET).ok_or("no key")?.mac(&timestamp, BODY).finalize().into_bytes();
    let request = |mac: [u8; 32]| -> Result<HeaderMap, BoxError> {
        let signature = HeaderValue::try_from(format!("sha256={}", hex::encode(mac)))?;
        Ok(HeaderMap::from_iter([
            (HeaderName::from_static("x-rolchat-timestamp"), timestamp.parse()?),
            (HeaderName::from_static("x-rolchat-signature"), signature),
        ]))
    };
    accepts(&request(mac.into())?).then_some(()).ok_or("the true signature was refused")?;
    for _ in 0..ROUNDS {
        let forge = |_| {
            let (mut forged, flip) = (<[u8; 32]>::from(mac), random.random_range(1..=u8::MAX));
            let [first, .., last] = &mut forged;
            let (class, byte) =
                if random.random() { (Class::Left, first) } else { (Class::Right, last) };
            *byte ^= flip;
            Ok((class, request(forged)?))
        };
        for (class, headers) in (0..AT_A_TIME).map(forge).collect::<Result<Vec<_>, BoxError>>()? {
            runner.run_one(class, || accepts(&headers));
        }
    }
    Ok(())
}

#[expect(clippy::unwrap_used, reason = "the harness takes no errors")]
fn ours(runner: &mut CtRunner, random: &mut BenchRng) {
    let verifier = Verifier::new(SECRET).unwrap();
    measure(runner, random, |headers| verifier.verify(BODY, headers).is_ok()).unwrap();
}

#[expect(clippy::unwrap_used, reason = "the harness takes no errors")]
fn leaky(runner: &mut CtRunner, random: &mut BenchRng) {
    let tuned = Tuned::new(SECRET).unwrap();
    let accepts = |headers: &HeaderMap| {
        let check = tuned.check(BODY, headers, |mac, sent| {
            mac.finalize().into_bytes().iter().zip(sent).all(|(ours, sent)| black_box(ours == sent))
        });
        check.is_some()
    };
    measure(runner, random, accepts).unwrap();
}

ctbench_main!(ours, leaky);
