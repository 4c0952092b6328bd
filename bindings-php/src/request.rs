//! PHP's strings and arrays as the core's values.

use ext_php_rs::types::{ZendHashTable, ZendStr, Zval};
use rolchat_webhooks_blocking::Request;
use rolchat_webhooks_core::{Header, Headers, Source};

/// A body that is not a string is one that a framework has parsed.
#[inline]
pub(crate) fn read<'a>(body: &'a Zval, given: &ZendHashTable, is_cgi: bool) -> Request<'a> {
    let recognise = if is_cgi { Header::from_cgi_name } else { Header::from_name };
    let (mut headers, mut pairs) = (Headers::default(), given.iter());
    // The usual iterator copies each name, and panics on one that is not UTF-8.
    while let Some((name, value)) = pairs.next_zval() {
        let Some(header) = bytes(&name).and_then(recognise) else { continue };
        match value.dereference().array() {
            Some(values) => values.values().for_each(|value| add(&mut headers, header, value)),
            None => add(&mut headers, header, value),
        }
    }
    Request { body: bytes(body), headers, source: Source::default(), now: None }
}

#[inline]
fn add(headers: &mut Headers, header: Header, value: &Zval) {
    if let Some(text) = bytes(value) {
        headers.add_bytes(header, text);
    } else if let Some(number) = value.dereference().long() {
        headers.add(header, &number.to_string());
    }
}

#[inline]
fn bytes(value: &Zval) -> Option<&[u8]> {
    value.dereference().zend_str().map(ZendStr::as_bytes)
}
