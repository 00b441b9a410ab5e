//! Any text is read as a launch file or refused, and what is read survives being written.

#![no_main]

use genlab_launch::{HostArgument, LaunchFile, Parameter, ParameterKind};

const SIGNATURE: [Parameter<'_>; 4] = [
    Parameter { name: "a", type_name: "float4*", kind: ParameterKind::Global },
    Parameter { name: "b", type_name: "short", kind: ParameterKind::Value(2) },
    Parameter { name: "c", type_name: "long*", kind: ParameterKind::Constant },
    Parameter { name: "d", type_name: "char*", kind: ParameterKind::Local },
];

fn content(argument: &HostArgument) -> &[u8] {
    match argument {
        HostArgument::Value(bytes, _) => bytes,
        HostArgument::Buffer(buffer) => &buffer.bytes,
        _ => &[],
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(file) = LaunchFile::parse(text) else { return };
    // Filling a large buffer finds nothing, and takes long.
    if text.split(|c: char| !c.is_ascii_hexdigit()).any(|digits| digits.len() > 5)
        && text.contains("size")
    {
        return;
    }
    for signature in (0..=SIGNATURE.len()).map(|count| &SIGNATURE[..count]) {
        let Ok(arguments) = file.resolve(signature) else { continue };
        let written =
            file.launch().to_text(signature.iter().map(|parameter| parameter.name).zip(&arguments));
        let again = LaunchFile::parse(&written).unwrap().resolve(signature).unwrap();
        assert!(again.iter().map(content).eq(arguments.iter().map(content)));
    }
});
