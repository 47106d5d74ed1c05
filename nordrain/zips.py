"""Unpacks a member of a zip that may lie about its sizes."""

from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile


def read_member(file: ZipFile, name: str) -> bytes:
    """Unpack no more than the size that the member declares, which the caller has checked.

    `ZipFile.read` cuts to that size only after unpacking, and so does any read of bzip2 or LZMA.
    """
    member = file.getinfo(name)
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("only a zip's usual compression, deflate, is read")
    with file.open(member) as content:
        return content.read(member.file_size)
