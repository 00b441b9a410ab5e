//! The one table of opcodes, and the one of math functions.

/// The operands that an opcode takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// None.
    Bare,
    /// A destination and one source.
    Unary,
    /// A destination and two sources.
    Binary,
    /// A destination and three sources, in Align16.
    Ternary,
    /// A function, a destination and the function's sources.
    Math,
    /// A message with one payload.
    Send,
    /// A message with two payloads.
    SplitSend,
    /// One branch target.
    BranchJip,
    /// Two branch targets.
    BranchJipUip,
    /// A target that may be a register.
    Jump,
}

impl Form {
    /// Whether it is `send` or `sends`.
    pub const fn is_send(self) -> bool {
        matches!(self, Self::Send | Self::SplitSend)
    }

    /// Whether it has a JIP.
    pub const fn is_branch(self) -> bool {
        matches!(self, Self::BranchJip | Self::BranchJipUip)
    }
}

/// The unit of an EU that runs an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pipe {
    /// Either FPU.
    Fpu,
    /// The FPU that has the extended math unit.
    Math,
    /// The branch unit.
    Branch,
    /// The send unit.
    Send,
}

macro_rules! opcodes {
    ($($variant:ident $name:literal $code:literal $form:ident $pipe:ident;)*) => {
        /// An operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Opcode {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Opcode {
            /// Every opcode.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The mnemonic.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The operands that it takes.
            #[inline]
            pub const fn form(self) -> Form {
                match self { $(Self::$variant => Form::$form,)* }
            }

            /// The unit that runs it.
            #[inline]
            pub const fn pipe(self) -> Pipe {
                match self { $(Self::$variant => Pipe::$pipe,)* }
            }

            /// Bits 6:0 of the instruction.
            #[inline]
            pub(crate) const fn code(self) -> u8 {
                match self { $(Self::$variant => $code,)* }
            }

            /// The inverse of [`Self::code`].
            #[inline]
            pub(crate) const fn from_code(code: u8) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

opcodes! {
    Illegal "illegal" 0 Bare Fpu;
    Mov "mov" 1 Unary Fpu;
    Sel "sel" 2 Binary Fpu;
    Movi "movi" 3 Unary Fpu;
    Not "not" 4 Unary Fpu;
    And "and" 5 Binary Fpu;
    Or "or" 6 Binary Fpu;
    Xor "xor" 7 Binary Fpu;
    Shr "shr" 8 Binary Fpu;
    Shl "shl" 9 Binary Fpu;
    Smov "smov" 10 Binary Fpu;
    Asr "asr" 12 Binary Fpu;
    Cmp "cmp" 16 Binary Fpu;
    Cmpn "cmpn" 17 Binary Fpu;
    Csel "csel" 18 Ternary Fpu;
    Bfrev "bfrev" 23 Unary Fpu;
    Bfe "bfe" 24 Ternary Fpu;
    Bfi1 "bfi1" 25 Binary Fpu;
    Bfi2 "bfi2" 26 Ternary Fpu;
    Jmpi "jmpi" 32 Jump Branch;
    Brd "brd" 33 BranchJip Branch;
    If "if" 34 BranchJipUip Branch;
    Brc "brc" 35 BranchJipUip Branch;
    Else "else" 36 BranchJipUip Branch;
    Endif "endif" 37 BranchJip Branch;
    While "while" 39 BranchJip Branch;
    Break "break" 40 BranchJipUip Branch;
    Cont "cont" 41 BranchJipUip Branch;
    Halt "halt" 42 BranchJipUip Branch;
    Calla "calla" 43 Jump Branch;
    Call "call" 44 Jump Branch;
    Ret "ret" 45 Jump Branch;
    Goto "goto" 46 BranchJipUip Branch;
    Join "join" 47 BranchJip Branch;
    Wait "wait" 48 Unary Branch;
    Send "send" 49 Send Send;
    Sendc "sendc" 50 Send Send;
    Sends "sends" 51 SplitSend Send;
    Sendsc "sendsc" 52 SplitSend Send;
    Math "math" 56 Math Math;
    Add "add" 64 Binary Fpu;
    Mul "mul" 65 Binary Fpu;
    Avg "avg" 66 Binary Fpu;
    Frc "frc" 67 Unary Fpu;
    Rndu "rndu" 68 Unary Fpu;
    Rndd "rndd" 69 Unary Fpu;
    Rnde "rnde" 70 Unary Fpu;
    Rndz "rndz" 71 Unary Fpu;
    Mac "mac" 72 Binary Fpu;
    Mach "mach" 73 Binary Fpu;
    Lzd "lzd" 74 Unary Fpu;
    Fbh "fbh" 75 Unary Fpu;
    Fbl "fbl" 76 Unary Fpu;
    Cbit "cbit" 77 Unary Fpu;
    Addc "addc" 78 Binary Fpu;
    Subb "subb" 79 Binary Fpu;
    Sad2 "sad2" 80 Binary Fpu;
    Sada2 "sada2" 81 Binary Fpu;
    Dp4 "dp4" 84 Binary Fpu;
    Dph "dph" 85 Binary Fpu;
    Dp3 "dp3" 86 Binary Fpu;
    Dp2 "dp2" 87 Binary Fpu;
    Line "line" 89 Binary Fpu;
    Pln "pln" 90 Binary Fpu;
    Mad "mad" 91 Ternary Fpu;
    Lrp "lrp" 92 Ternary Fpu;
    Madm "madm" 93 Ternary Fpu;
    Nop "nop" 126 Bare Fpu;
}

impl Opcode {
    /// Whether it writes a return address.
    pub const fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Calla)
    }

    /// Whether it works bit by bit, so that negating a source is a bitwise not.
    pub const fn is_logic(self) -> bool {
        matches!(self, Self::Not | Self::And | Self::Or | Self::Xor)
    }
}

macro_rules! math_functions {
    ($($variant:ident $name:literal $code:literal $sources:literal;)*) => {
        /// The function of a `math` instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum MathFunction {
            $(#[doc = concat!("`math.", $name, "`")] $variant,)*
        }

        impl MathFunction {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The mnemonic after `math.`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Bits 27:24 of the instruction.
            #[inline]
            pub(crate) const fn code(self) -> u8 {
                match self { $(Self::$variant => $code,)* }
            }

            /// How many sources it reads.
            #[inline]
            pub const fn source_count(self) -> usize {
                match self { $(Self::$variant => $sources,)* }
            }
        }
    };
}

math_functions! {
    Inv "inv" 1 1;
    Log "log" 2 1;
    Exp "exp" 3 1;
    Sqrt "sqt" 4 1;
    Rsqrt "rsqt" 5 1;
    Sin "sin" 6 1;
    Cos "cos" 7 1;
    Fdiv "fdiv" 9 2;
    Pow "pow" 10 2;
    QuotientAndRemainder "idiv" 11 2;
    Quotient "iqot" 12 2;
    Remainder "irem" 13 2;
    Invm "invm" 14 2;
    Rsqrtm "rsqtm" 15 1;
}

impl MathFunction {
    /// Whether it starts a chain of `madm`, and so takes `mme` registers and sets the early-out flag.
    pub const fn is_macro(self) -> bool {
        matches!(self, Self::Invm | Self::Rsqrtm)
    }

    /// Whether it divides integers.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::QuotientAndRemainder | Self::Quotient | Self::Remainder)
    }
}
