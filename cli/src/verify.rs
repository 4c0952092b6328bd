//! `verify`.

use std::path::PathBuf;

use clap::Args;
use rolchat_webhooks::{Event, Explanation, Provider, Rejection, Time, Verifier};
use serde_json::json;

use crate::input::{self, Receiving};
use crate::output::{Output, Result};
use crate::saved::Saved;

#[derive(Args)]
pub(crate) struct Verify {
    /// The request as it was on the wire: its headers, an empty line and its body; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    receiving: Receiving,
    /// When it arrived, in Unix seconds [default: now]
    #[arg(long, value_parser = input::time)]
    now: Option<Time>,
}

impl Verify {
    /// Reports whether it is fresh and genuine.
    pub(crate) fn run(self, output: Output) -> Result<bool> {
        let (secrets, options) = (self.receiving.keys.secrets()?, self.receiving.options()?);
        let (file, now) = (input::bytes(&self.file)?, self.now.unwrap_or_else(input::now));
        let Saved { source, headers, body } = Saved::parse(&file)?;
        let (events, explanation) = if options.scheme.is_provider() {
            let request =
                Provider::with_options(secrets, &options)?.verify_at(&body, headers, source, now);
            (request.and_then(|request| Ok(request.normalize()?.iter().map(named).collect())), None)
        } else {
            let verifier = Verifier::with_options(secrets, &options)?;
            let delivery = verifier.verify_at(&body, headers.clone(), now);
            let explanation = delivery.is_err().then(|| verifier.explain(&body, headers, now));
            (delivery.and_then(|delivery| Ok(vec![named(&delivery.event()?)])), explanation)
        };
        match &events {
            Ok(events) => {
                let list: Vec<_> =
                    events.iter().map(|(id, kind)| format!("\n  {id:?} {kind:?}")).collect();
                let events: Vec<_> =
                    events.iter().map(|(id, kind)| json!({ "id": id, "type": kind })).collect();
                output.print(
                    format_args!("It is fresh and genuine.{}", list.concat()),
                    &json!({ "valid": true, "events": events }),
                );
            }
            Err(rejection) => report(
                output,
                rejection,
                explanation.unwrap_or_else(|| Some(rejection.clone()).into()),
            ),
        }
        Ok(events.is_ok())
    }
}

fn named<Body>(event: &Event<Body>) -> (String, String) {
    (event.id.clone(), event.kind.clone())
}

fn report(output: Output, rejection: &Rejection, Explanation { causes, hint, .. }: Explanation) {
    let (status, code) = (rejection.status(), rejection.code());
    let advice = match rejection {
        Rejection::StaleTimestamp { timestamp, .. }
            if !causes.contains(&"timestamp_milliseconds") =>
        {
            format!("\nTo judge it as of when it was sent, pass --now {timestamp}")
        }
        _ => String::new(),
    };
    output.print(
        format_args!("{status} {code} ({}): {hint}{advice}", causes.join(", ")),
        &json!({ "valid": false, "status": status, "code": code, "causes": causes, "hint": hint }),
    );
}
