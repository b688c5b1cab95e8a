from corpus.mail import write_mail
from corpus.public import write_contracts, write_invoices
from intake.training.manifests import read_manifest


def test_a_seed_gives_the_same_mail(tmp_path):
    def mail(name, seed):
        write_mail(tmp_path / name, 2, seed)
        return [entry.file.read_bytes() for entry in read_manifest(tmp_path / name)]

    assert mail("a", 3) == mail("b", 3) != mail("c", 4)


def test_a_third_of_the_contracts_is_held_out(data, tmp_path):
    write_contracts(data / "contracts", tmp_path)
    assert [entry.held_out for entry in read_manifest(tmp_path)] == [False, False, True] * 20


def test_the_invoice_stream_takes_no_validation_page(data, tmp_path):
    write_invoices(data / "rvl-cdip", tmp_path)
    allowed = {entry.file for entry in read_manifest(data / "rvl-cdip") if not entry.held_out}
    assert {entry.file.resolve() for entry in read_manifest(tmp_path)} < allowed
