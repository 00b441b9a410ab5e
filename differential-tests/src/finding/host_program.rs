//! A C program that shows a finding through any OpenCL or Vulkan driver, with nothing of genlab.

use std::fmt::Write;

use genlab_ir::Shader;
use genlab_launch::HostArgument;

use crate::case::Case;
use crate::compilers::DriverSettings;
use crate::oracle::Expectation;

/// All but the case, which takes the place of [`GAP`].
const OPENCL: &str = include_str!("opencl_host.c");
const VULKAN: &str = include_str!("vulkan_host.c");
const GAP: &str = "/* THE CASE */\n";

/// `expected` has an entry for each buffer. Without `driver`, only a binary shows the failure.
pub(super) fn opencl_program(
    case: &Case,
    expected: &[Expectation],
    driver: Option<DriverSettings>,
) -> String {
    let (source, mut text) = (case.opencl_c(), String::from("static const char *source ="));
    source.text.split_inclusive('\n').for_each(|line| text += &format!("\n    {}", string(line)));
    let DriverSettings { variables, build_options } = driver.unwrap_or(DriverSettings {
        variables: Vec::new(),
        build_options: source.build_options.clone(),
    });
    let variables =
        variables.iter().map(|(name, value)| format!("{}, {}, ", string(name), string(value)));
    _ = write!(
        text,
        ";\nstatic const char *kernel_name = {};\n\
         static const char *options = {}, *portable_options = {};\n\
         static const char *environment[] = {{{}NULL}};\n\
         static const cl_uint dimensions = {};\n",
        string(&source.kernel),
        string(&build_options),
        string(&source.portable_options()),
        variables.collect::<String>(),
        case.global_size.iter().rposition(|&size| size > 1).unwrap_or(0) + 1,
    );
    OPENCL.replacen(GAP, &(text + &launch(case, expected, &[])), 1)
}

pub(super) fn vulkan_program(case: &Case, expected: &[Expectation], shader: &Shader) -> String {
    let text = array("spirv", &shader.spirv)
        + &array("block", &shader.block)
        + &launch(case, expected, &shader.slots);
    VULKAN.replacen(GAP, &text, 1)
}

/// The sizes, and the table of arguments, with their `slots` if they have any.
fn launch(case: &Case, expected: &[Expectation], slots: &[Option<usize>]) -> String {
    let [global, local] =
        [case.global_size, case.group_size].map(|[x, y, z]| format!("{{{x}, {y}, {z}}}"));
    let mut text =
        format!("static const size_t global_size[] = {global}, local_size[] = {local};\n\n");
    let (mut rows, mut expected) = (String::new(), expected.iter());
    for (position, (parameter, argument)) in
        case.kernel.parameters().iter().zip(&case.arguments).enumerate()
    {
        let mut array = |role: &str, bytes: &[u8]| {
            text += &array(&format!("{role}{position}"), bytes);
            format!(", .{role} = {role}{position}")
        };
        let (kind, size, mut fields) = match argument {
            HostArgument::Value(bytes, _) => ("VALUE", bytes.len(), array("input", bytes)),
            HostArgument::Buffer(buffer) => {
                ("BUFFER", buffer.bytes.len(), array("input", &buffer.bytes))
            }
            HostArgument::Null | HostArgument::Sampler(_) => ("BUFFER", 0, String::new()),
            HostArgument::Local(bytes) => ("LOCAL", *bytes as usize, String::new()),
        };
        if let HostArgument::Buffer(buffer) = argument
            && let Some(Expectation { bytes, mask }) = expected.next()
        {
            fields += &match *bytes == buffer.bytes {
                true => format!(", .expected = input{position}"),
                false => array("expected", bytes),
            };
            fields.extend(mask.as_ref().map(|mask| array("mask", mask)));
        }
        fields
            .extend(slots.get(position).copied().flatten().map(|slot| format!(", .slot = {slot}")));
        _ = writeln!(
            rows,
            "    {{.name = {}, .kind = {kind}, .size = {size}{fields}}},",
            string(&parameter.name)
        );
    }
    _ = writeln!(
        text,
        "\nstatic struct argument arguments[] = {{\n{rows}    {{.kind = END}},\n}};"
    );
    text
}

/// Zeros at the end are left to the compiler.
fn array(name: &str, bytes: &[u8]) -> String {
    let given = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let rows = given
        .chunks(16)
        .map(|row| row.iter().fold("\n   ".to_owned(), |row, byte| format!("{row} {byte:#04x},")));
    let rows = if given.is_empty() { "0".into() } else { rows.collect::<String>() + "\n" };
    format!("static const unsigned char {name}[{}] = {{{rows}}};\n", bytes.len().max(1))
}

/// A string literal. Two question marks could start a trigraph.
fn string(text: &str) -> String {
    let mut previous = 0;
    let escaped = text.bytes().map(|byte| match (std::mem::replace(&mut previous, byte), byte) {
        (_, b'\n') => r"\n".into(),
        (_, b'"' | b'\\') | (b'?', b'?') => format!("\\{}", char::from(byte)),
        (_, b' '..=b'~') => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_text_stays_within_its_literal() {
        assert_eq!(super::string("a\"; \\\n??/é1\r"), r#""a\"; \\\n?\?/\303\2511\015""#);
    }
}
