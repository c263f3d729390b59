//! An SSH agent that stands in for a hardware key, so that ssh-keygen makes real signatures of that kind.

use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use base64::prelude::{BASE64_STANDARD, Engine};
use ssh_key::{PrivateKey, SigningKey};

use super::*;

const APPLICATION: &[u8] = b"ssh:";
const LIST_KEYS: u8 = 11;
const KEYS: u8 = 12;
const SIGN: u8 = 13;
const SIGNATURE: u8 = 14;
const FAILURE: u8 = 5;

struct Token {
    key: PrivateKey,
    kind: String,
    public: Vec<u8>,
    flags: u8,
}

impl Desk {
    /// Turns the Ed25519 or P-256 key `name` into a hardware key, of which only the agent has the private half.
    pub fn move_to_hardware(&self, name: &str, is_touched: bool) {
        let key = PrivateKey::from_openssh(self.folder.read(name)).unwrap();
        let plain = key.algorithm().to_string();
        let kind = format!("sk-{plain}@openssh.com");
        let numbers = &key.public_key().to_bytes().unwrap()[4 + plain.len()..];
        let public = [&string(kind.as_bytes()), numbers, &string(APPLICATION)].concat();
        for file in [name, &format!("{name}.pub")] {
            self.folder.write(
                file,
                format!("{kind} {}\n", BASE64_STANDARD.encode(&public)),
            );
        }
        let flags = is_touched.into();
        let token = Token {
            key,
            kind,
            public,
            flags,
        };
        let listener = UnixListener::bind(self.folder.path("agent")).unwrap();
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                while token.answer(&mut client).is_ok() {}
            }
        });
    }
}

impl Token {
    fn answer(&self, client: &mut UnixStream) -> io::Result<()> {
        let request = read_string(client)?;
        let reply = match request[0] {
            LIST_KEYS => [vec![KEYS, 0, 0, 0, 1], string(&self.public), string(b"")].concat(),
            SIGN => {
                let mut fields = &request[1..];
                let (_key, data) = (read_string(&mut fields)?, read_string(&mut fields)?);
                [vec![SIGNATURE], string(&self.sign(&self.key, &data))].concat()
            }
            _ => vec![FAILURE],
        };
        client.write_all(&string(&reply))
    }

    /// As OpenSSH's PROTOCOL.u2f has it.
    fn sign(&self, key: &impl SigningKey, data: &[u8]) -> Vec<u8> {
        let trailer = [self.flags, 0, 0, 0, 7];
        let signed = [
            &Sha256::digest(APPLICATION)[..],
            &trailer,
            &Sha256::digest(data),
        ]
        .concat();
        let signature = string(key.sign(&signed).as_bytes());
        [string(self.kind.as_bytes()), signature, trailer.to_vec()].concat()
    }
}

fn string(bytes: &[u8]) -> Vec<u8> {
    [&u32::try_from(bytes.len()).unwrap().to_be_bytes(), bytes].concat()
}

fn read_string(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    reader.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    reader.read_exact(&mut bytes).map(|()| bytes)
}
