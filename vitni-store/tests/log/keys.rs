use vitni::{Timestamp, log::merkle};
use vitni_store::{LogKey, LogKeyError, WitnessKey};

#[test]
fn a_key_file_reads_back_only_as_its_own_kind() {
    let (log, witness) = (LogKey::generate("log").unwrap(), WitnessKey::generate("a").unwrap());
    let (log_file, witness_file) = (log.to_file(), witness.to_file());
    assert_eq!(LogKey::parse(log_file.as_bytes()).unwrap().vkeys(), log.vkeys());
    assert_eq!(WitnessKey::parse(witness_file.as_bytes()).unwrap().vkey(), witness.vkey());
    assert_eq!(LogKey::parse(witness_file.as_bytes()).unwrap_err(), LogKeyError::NotALogKey);
    assert_eq!(WitnessKey::parse(log_file.as_bytes()).unwrap_err(), LogKeyError::NotAWitnessKey);
}

#[test]
fn a_witness_does_not_co_sign_a_log_of_its_own_name() {
    let checkpoint = LogKey::generate("log").unwrap().sign(0, merkle::empty(), Timestamp::now());
    let cosigned = WitnessKey::generate("log").unwrap().cosign(&checkpoint, Timestamp::now());
    assert_eq!(cosigned, Err(LogKeyError::OwnLog));
}
