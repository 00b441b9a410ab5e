//! The opcodes of every generation, and the math functions.

/// The operands that an opcode takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// None.
    Bare,
    /// A destination and one source. Later generations give `movi` a second.
    Unary,
    /// A destination and two sources.
    Binary,
    /// A destination and three sources.
    Ternary,
    /// A function, a destination and the function's sources.
    Math,
    /// The matrices of a systolic product.
    Dpas,
    /// A function and its argument.
    Sync,
    /// A message with one payload, or with two where a generation has no `sends`.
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
pub enum Pipe {
    /// Either FPU.
    Fpu,
    /// The FPU that has the extended math unit.
    Math,
    /// The branch unit.
    Branch,
    /// The send unit.
    Send,
    /// The systolic array.
    Systolic,
}

macro_rules! opcodes {
    ($($variant:ident $name:literal $form:ident $pipe:ident;)*) => {
        /// An operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
        }
    };
}

opcodes! {
    Illegal "illegal" Bare Fpu;
    Mov "mov" Unary Fpu;
    Sel "sel" Binary Fpu;
    Movi "movi" Unary Fpu;
    Not "not" Unary Fpu;
    And "and" Binary Fpu;
    Or "or" Binary Fpu;
    Xor "xor" Binary Fpu;
    Shr "shr" Binary Fpu;
    Shl "shl" Binary Fpu;
    Smov "smov" Binary Fpu;
    Asr "asr" Binary Fpu;
    Cmp "cmp" Binary Fpu;
    Cmpn "cmpn" Binary Fpu;
    Csel "csel" Ternary Fpu;
    Bfrev "bfrev" Unary Fpu;
    Bfe "bfe" Ternary Fpu;
    Bfi1 "bfi1" Binary Fpu;
    Bfi2 "bfi2" Ternary Fpu;
    Jmpi "jmpi" Jump Branch;
    Brd "brd" BranchJip Branch;
    If "if" BranchJipUip Branch;
    Brc "brc" BranchJipUip Branch;
    Else "else" BranchJipUip Branch;
    Endif "endif" BranchJip Branch;
    While "while" BranchJip Branch;
    Break "break" BranchJipUip Branch;
    Cont "cont" BranchJipUip Branch;
    Halt "halt" BranchJipUip Branch;
    Calla "calla" Jump Branch;
    Call "call" Jump Branch;
    Ret "ret" Jump Branch;
    Goto "goto" BranchJipUip Branch;
    Join "join" BranchJip Branch;
    Wait "wait" Unary Branch;
    Send "send" Send Send;
    Sendc "sendc" Send Send;
    Sends "sends" SplitSend Send;
    Sendsc "sendsc" SplitSend Send;
    Math "math" Math Math;
    Add "add" Binary Fpu;
    Mul "mul" Binary Fpu;
    Avg "avg" Binary Fpu;
    Frc "frc" Unary Fpu;
    Rndu "rndu" Unary Fpu;
    Rndd "rndd" Unary Fpu;
    Rnde "rnde" Unary Fpu;
    Rndz "rndz" Unary Fpu;
    Mac "mac" Binary Fpu;
    Mach "mach" Binary Fpu;
    Lzd "lzd" Unary Fpu;
    Fbh "fbh" Unary Fpu;
    Fbl "fbl" Unary Fpu;
    Cbit "cbit" Unary Fpu;
    Addc "addc" Binary Fpu;
    Subb "subb" Binary Fpu;
    Sad2 "sad2" Binary Fpu;
    Sada2 "sada2" Binary Fpu;
    Dp4 "dp4" Binary Fpu;
    Dph "dph" Binary Fpu;
    Dp3 "dp3" Binary Fpu;
    Dp2 "dp2" Binary Fpu;
    Line "line" Binary Fpu;
    Pln "pln" Binary Fpu;
    Mad "mad" Ternary Fpu;
    Lrp "lrp" Ternary Fpu;
    Madm "madm" Ternary Fpu;
    Nop "nop" Bare Fpu;
    Sync "sync" Sync Branch;
    Ror "ror" Binary Fpu;
    Rol "rol" Binary Fpu;
    Dp4a "dp4a" Ternary Fpu;
    Add3 "add3" Ternary Fpu;
    Bfn "bfn" Ternary Fpu;
    Macl "macl" Binary Fpu;
    Srnd "srnd" Binary Fpu;
    Dpas "dpas" Dpas Systolic;
    Dpasw "dpasw" Dpas Systolic;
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

            /// Its number in the instruction.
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
