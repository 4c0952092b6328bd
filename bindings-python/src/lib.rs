//! The native half of the Python package. `python/rolchat_webhooks/_core.pyi` documents it.

mod call;
mod convert;
mod engine;
mod event;
mod headers;
mod secret;
mod signer;
mod store;
mod verifier;

use pyo3::prelude::*;

pyo3::import_exception!(rolchat_webhooks._errors, StoreError);
pyo3::import_exception!(rolchat_webhooks._errors, VerificationError);

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        call::{Call, Mailbox},
        engine::{Claim, Engine, Worker},
        event::{Event, Outcome},
        secret::{Secret, generate_secret},
        signer::Signer,
        store::check_store,
        verifier::{Delivery, Verifier},
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
