"""Small files that unpack to far more than they declare."""

import io
import struct
import zipfile
import zlib

import h5py

MIB = 2**20


def deflated_zeros(mebibytes, start=b""):
    """Return a raw deflate stream. Its pieces are all alike, so it takes no time to make."""
    packer = zlib.compressobj(wbits=-15)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    piece = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    return head + piece * mebibytes + packer.flush()


def with_lying_member(content, name, mebibytes=1000):
    """Return the zip with zeros after one member's end, and its size and checksum unchanged."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for other in old.namelist():
            if other != name:
                new.writestr(other, old.read(other), zipfile.ZIP_DEFLATED)
        honest = old.getinfo(name)
        new.writestr(name, deflated_zeros(mebibytes, start=old.read(name)))
        member = new.getinfo(name)
        member.compress_type = zipfile.ZIP_DEFLATED
        member.file_size, member.CRC = honest.file_size, honest.CRC
    return result.getvalue()


def with_lying_chunk(content, variable, mebibytes=4000):
    """Return the NetCDF file with zeros for the first chunk of a compressed variable."""
    adler32 = struct.pack(">HH", mebibytes * MIB % 65521, 1)
    result = io.BytesIO(content)
    with h5py.File(result, "r+") as file:
        stream = b"\x78\x9c" + deflated_zeros(mebibytes) + adler32
        file[variable].id.write_direct_chunk((0,) * file[variable].ndim, stream)
    return result.getvalue()
