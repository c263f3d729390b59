//! Words for kube's errors. What a credential plugin prints is a secret, whatever it looks like, and kube quotes it.

use std::error::Error;
use std::io;

use kube::client::AuthError;
use rustls::CertificateError;

/// Says what happened, which only the innermost cause tells.
pub(super) fn explain(error: &(dyn Error + 'static)) -> String {
    if let Some(error) = error.downcast_ref() {
        return explain_login(error);
    }
    if let Some(rustls::Error::InvalidCertificate(problem)) = error.downcast_ref() {
        return explain_certificate(problem);
    }
    let cause = match error.downcast_ref::<io::Error>() {
        // The `source` of an I/O error skips the error that it wraps.
        Some(error) => error.get_ref().map(|inner| inner as &dyn Error),
        None => error.source(),
    };
    cause.map_or_else(|| error.to_string(), explain)
}

fn explain_login(error: &AuthError) -> String {
    match error {
        // Only the command is named, as its arguments may hold a secret.
        AuthError::AuthExecRun { cmd, out } => {
            let complaint = String::from_utf8_lossy(&out.stderr);
            format!(
                "the credential plugin {cmd} failed ({})\n{}",
                out.status,
                complaint.trim()
            )
        }
        AuthError::AuthExecParse(_)
        | AuthError::MalformedTokenExpirationDate(_)
        | AuthError::ExecPluginFailed => {
            "the credential plugin's output is no ExecCredential; run it yourself to see it"
                .to_owned()
        }
        AuthError::AuthExecStart(cause) => format!("the credential plugin cannot be run: {cause}"),
        other => other.to_string(),
    }
}

/// Go accepts a server's certificate that is itself among the trusted ones. rustls wants a CA apart from it.
fn explain_certificate(problem: &CertificateError) -> String {
    match problem {
        CertificateError::UnknownIssuer => {
            "its certificate is signed by an unknown authority; riskgate needs the CA that signed it, and not the \
             certificate itself"
                .to_owned()
        }
        // rustls has no variant for this, and keeps its verifier's own error type private.
        CertificateError::Other(other) if other.to_string() == "CaUsedAsEndEntity" => {
            "it presents a CA's certificate as its own; kubectl accepts that, but riskgate needs a server \
             certificate that a CA has signed"
                .to_owned()
        }
        other => format!("its certificate is not valid: {other}"),
    }
}
