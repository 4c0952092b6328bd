//! An HTTP request in a file, as tools capture one and editors save it.

use rolchat_webhooks::Source;

use crate::output::{Result, wrong_use};

const FORM: &str = "a request is its headers, an empty line, and its body";

pub(crate) struct Saved<'a> {
    /// What the request line says, if there is one.
    pub(crate) source: Source<'a>,
    pub(crate) headers: Vec<(&'a [u8], &'a [u8])>,
    pub(crate) body: Vec<u8>,
}

impl<'a> Saved<'a> {
    /// The head is read loosely. The body is what was signed, so only its framing is taken off.
    pub(crate) fn parse(file: &'a [u8]) -> Result<Self> {
        if file.iter().take(4).any(|byte| *byte == 0) {
            return Err(wrong_use(
                "the file is in UTF-16, so the signed bytes are lost; save it as UTF-8",
            ));
        }
        let mut rest = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file).trim_ascii_start();
        if !rest.contains(&b'\n') {
            return Err(wrong_use(format_args!("no line ends in LF or CRLF; {FORM}")));
        }
        let (mut source, mut headers) = (Source::default(), Vec::new());
        for number in 1.. {
            let line = take_line(&mut rest);
            let words: Vec<_> =
                str::from_utf8(line).unwrap_or_default().split_whitespace().take(4).collect();
            match (words.as_slice(), line.iter().position(|byte| *byte == b':')) {
                _ if line.is_empty() => break,
                (&[method, url] | &[method, url, _], _)
                    if number == 1 && method.bytes().all(|byte| byte.is_ascii_alphabetic()) =>
                {
                    source = Source { method: Some(method), url: Some(url), peer: None };
                }
                (_, Some(colon)) if !line.starts_with(b"{") => {
                    let (name, value) = line.split_at(colon);
                    headers
                        .push((name.trim_ascii(), value.get(1..).unwrap_or_default().trim_ascii()));
                }
                _ => {
                    return Err(wrong_use(format_args!(
                        "line {number} of the head is no header; {FORM}"
                    )));
                }
            }
        }
        let header = |wanted: &str| {
            let found =
                headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted.as_bytes()));
            found.and_then(|(_, value)| str::from_utf8(value).ok())
        };
        // Many tools take the chunks apart themselves, and leave the header.
        let joined = header("Transfer-Encoding").and_then(|_| join_chunks(rest));
        let body = match header("Content-Length")
            .and_then(|length| rest.split_at_checked(length.parse().ok()?))
        {
            // What follows is the line end that an editor adds.
            Some((body, after)) if after.trim_ascii().is_empty() => body,
            _ => rest,
        };
        Ok(Self { source, body: joined.unwrap_or_else(|| body.into()), headers })
    }
}

fn take_line<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let line;
    (line, *rest) = rest
        .split_at(rest.iter().position(|byte| *byte == b'\n').map_or(rest.len(), |end| end + 1));
    line.trim_ascii()
}

fn join_chunks(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let size = str::from_utf8(take_line(&mut rest)).ok()?.split(';').next()?;
        let chunk;
        (chunk, rest) = rest.split_at_checked(usize::from_str_radix(size, 16).ok()?)?;
        if chunk.is_empty() {
            return Some(body);
        }
        body.extend(chunk);
        take_line(&mut rest);
    }
}
