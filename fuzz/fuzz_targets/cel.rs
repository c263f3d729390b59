#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| riskgate::fuzzing::cel(input));
