//! A dependence that the code does not tell the software scoreboard of.

use std::fmt;

use gen_isa::{Distance, DistancePipe, Token};

use super::Site;

/// An instruction uses a register that an earlier one may still be using.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingWait {
    /// What each does with it.
    pub dependence: Dependence,
    /// Its name.
    pub register: String,
    /// The earlier one.
    pub earlier: Site,
    /// What would order the two.
    pub wait: Wait,
}

/// Why one instruction must follow another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Dependence {
    ReadAfterWrite,
    WriteAfterWrite,
    WriteAfterRead,
}

/// How an instruction in flight can be waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// It runs in order, and this distance or a shorter one covers it.
    Distance(Distance),
    /// It runs out of order, and holds this token.
    Token(Token),
    /// It runs out of order, and sets none.
    NoToken,
}

impl fmt::Display for MissingWait {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (later, earlier) = match self.dependence {
            Dependence::ReadAfterWrite => ("read", "writing"),
            Dependence::WriteAfterWrite => ("written", "writing"),
            Dependence::WriteAfterRead => ("written", "reading"),
        };
        let (register, index) = (&self.register, self.earlier.label.0);
        write!(f, "{register} is {later} while instruction {index} may still be {earlier} it ")?;
        match self.wait {
            Wait::Distance(distance) => {
                let name = match distance.pipe {
                    DistancePipe::Named(pipe) => format!("{pipe:?}").to_lowercase(),
                    DistancePipe::Inferred | DistancePipe::All => "in-order".into(),
                };
                write!(f, "in the {name} pipe; it needs {{{distance}}}")
            }
            Wait::Token(token) => write!(f, "out of order; it needs {{{token}}}"),
            Wait::NoToken => f.write_str("out of order, with no token to wait for"),
        }
    }
}
