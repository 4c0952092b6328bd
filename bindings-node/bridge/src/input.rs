//! JavaScript's arguments as the core's values.

use rolchat_webhooks_core::{
    Error, Header, Headers, Options, Secret, Secrets, Source, Time, Verifier,
};
use serde::Deserialize;
use serde_json::value::RawValue;
use zeroize::Zeroizing;

use crate::{Reply, Result};

/// The number by which JavaScript packs this header, if the protocol reads it.
#[must_use]
pub fn header_slot(name: &str) -> Option<u8> {
    Header::from_name(name.as_bytes()).map(|header| header as u8)
}

/// Unpacks a request: its method, its peer, and its headers in the order of their slots, with a
/// NUL between. One string crosses the boundary several times faster than an object does.
pub(crate) fn request(packed: &str) -> (Source<'_>, Headers) {
    let (mut fields, mut headers) = (packed.split('\0'), Headers::default());
    let mut next = || fields.next().filter(|field| !field.is_empty());
    let source = Source { method: next(), peer: next() };
    for (header, values) in Header::ALL.into_iter().zip(fields) {
        add(&mut headers, header, values);
    }
    (source, headers)
}

/// Adds a slot's values, which have a line each.
#[inline]
pub(crate) fn add(headers: &mut Headers, header: Header, values: &str) {
    if memchr::memchr(b'\n', values.as_bytes()).is_some() {
        values.lines().for_each(|value| headers.add(header, value));
    } else {
        headers.add(header, values);
    }
}

#[inline]
pub(crate) fn time(seconds: f64) -> Result<Time> {
    Ok(Time::from_seconds(seconds)?)
}

#[derive(Deserialize)]
struct Config<'a> {
    secrets: Vec<GivenSecret>,
    #[serde(borrow)]
    options: &'a RawValue,
    place: Option<Place>,
}

#[derive(Deserialize)]
struct GivenSecret {
    text: Option<String>,
    bytes: Option<Vec<u8>>,
    expires: Option<f64>,
}

/// A receiver's name, and its store's address.
pub(crate) type Place = (String, String);

pub(crate) fn config(json: String) -> Result<(Secrets, Options, Place)> {
    let json = Zeroizing::new(json);
    // The parser's own message could quote a secret.
    let config: Config<'_> = serde_json::from_str(&json)
        .map_err(|_| Error::invalid("secrets, name and store", "must be well-formed text"))?;
    let secret = |GivenSecret { text, bytes, expires }| -> Result<Secret> {
        let secret = match bytes {
            Some(bytes) => Zeroizing::new(bytes).as_slice().into(),
            None => Secret::from(text.unwrap_or_default()),
        };
        Ok(match expires {
            Some(seconds) => secret.expires_at(time(seconds)?),
            None => secret,
        })
    };
    let secrets = config.secrets.into_iter().map(secret).collect::<Result<Vec<_>>>()?;
    let options = Options::read(&mut serde_json::Deserializer::from_str(config.options.get()))
        // The place that it names is in text that the user never saw.
        .map_err(|error| {
            error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
        })?;
    Ok((secrets.into(), options, config.place.unwrap_or_default()))
}

pub(crate) fn set_secrets(verifier: &Verifier, json: String) -> Result<()> {
    let (secrets, options, _) = config(json)?;
    Ok(verifier.set_secrets(secrets, options.rotating_until)?)
}

pub(crate) fn explain(
    verifier: &Verifier,
    body: Option<&[u8]>,
    packed: &str,
    now: f64,
) -> Result<Reply> {
    Ok(Reply::Explanation(verifier.explain(body, &request(packed).1, time(now)?)))
}
