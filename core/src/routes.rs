//! Which handler takes which type of event.

use arc_swap::ArcSwap;

use crate::Error;

const REST: &str = "*";

/// The types that have a handler. The handlers themselves stay with the host, by number.
#[derive(Debug, Default)]
pub(crate) struct Routes(ArcSwap<Vec<String>>);

impl Routes {
    pub(crate) fn add(&self, kind: &str) -> Result<usize, Error> {
        let kind = exact_type(kind)?;
        let before = self.0.rcu(|kinds| {
            let new = position(kinds, kind).is_none().then(|| kind.to_owned());
            kinds.iter().cloned().chain(new).collect::<Vec<_>>()
        });
        match position(&before, kind) {
            None => Ok(before.len()),
            Some(_) => Err(Error::invalid("event type", format!("{kind:?} already has a handler"))),
        }
    }

    pub(crate) fn find(&self, kind: &str) -> Option<usize> {
        let kinds = self.0.load();
        position(&kinds, kind).or_else(|| position(&kinds, REST))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.load().is_empty()
    }
}

/// A type to subscribe to, trimmed.
///
/// # Errors
/// If it is a pattern or a list, which would match nothing and so drop its events.
pub fn exact_type(kind: &str) -> Result<&str, Error> {
    let kind = crate::trimmed(kind);
    if kind.is_empty() || (kind != REST && kind.contains(['*', ',', '|'])) {
        let problem = r#"must be one exact type, such as "conversation.created", or "*""#;
        return Err(Error::invalid("event type", problem));
    }
    Ok(kind)
}

fn position(kinds: &[String], kind: &str) -> Option<usize> {
    kinds.iter().position(|known| known.eq_ignore_ascii_case(kind))
}
