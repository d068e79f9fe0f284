"""Writes apitrace's format by hand, for traces that no recorder would make."""

import struct

PROJECTION = [2.0, 0, 0, 0, 0, 2, 0, 0, 0, 0, -1.02, -1, 0, 0, -1.01, 0]
SHADER = b"""#version 330
#define N 2 // comment
#if N > 1 && !defined(M)
struct S { vec3 a; mat4 b; };
#endif
const int K = N * 5;
layout(std140, binding = 1) uniform B { mat4 m; S s[K]; mat3 n; };"""


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def string(text):
    return number(len(text)) + text


def value(item):
    """A tuple is a value that is already encoded."""
    if isinstance(item, tuple):
        return item[0]
    if isinstance(item, int):
        return b"\4" + number(item)
    if isinstance(item, float):
        return b"\5" + struct.pack("<f", item)
    if isinstance(item, list):
        return b"\x0b" + number(len(item)) + b"".join(map(value, item))
    return b"\0" if item is None else b"\7" + string(item)


def events(calls, version=6):
    """Each call is a name, its result and its arguments."""
    stream, names = number(version) + b"\6" + string(b"key") + string(b"value") + b"\0", []
    for index, (name, result, *arguments) in enumerate(calls):
        signature = b"" if name in names else string(name.encode()) + b"\1" + string(b"x")
        names += [name] if signature else []
        given = b"".join(b"\1" + number(i) + value(item) for i, item in enumerate(arguments))
        stream += b"\0\0" + number(names.index(name)) + signature + given + b"\0"
        stream += b"\1" + number(index) + b"\2" + value(result) + b"\0"
    return stream


def packed(stream):
    block = number(len(stream)) + b"\xfc" + struct.pack("<I", len(stream) - 1) + stream
    return b"at" + struct.pack("<I", len(block)) + block


def sample():
    """Two frames, with every kind of value and of upload."""
    matrix, uniform_buffer = struct.pack("<16f", *PROJECTION), 0x8A11
    enumeration = b"\x09\0\1" + string(b"A") + b"\3\1\4\5"
    bitmask = b"\x0a\0\1" + string(b"B") + b"\1\1"
    structure = b"\x0c\0" + string(b"S") + b"\1" + string(b"a") + b"\x0e\2\x0f\1\x41"
    with_backtrace = b"\6" + bytes(8) + b"\4\1\0\2" + string(b"main") + b"\4\7\0\5\1"
    set_up = [
        ("other", None, (enumeration,), (bitmask,), (structure,), (with_backtrace,)),
        ("eglCreateContext", 9, 1, 1, None),
        ("eglMakeCurrent", 1, 1, 1, 1, 9),
        ("glShaderSource", None, 1, 1, [SHADER]),
        ("glCreateProgram", 2),
        ("glAttachShader", None, 2, 1),
        ("glLinkProgram", None, 2),
        ("glGetUniformLocation", 3, 2, b"u[0]"),
        ("glGetUniformBlockIndex", 1, 2, b"unknown"),
        ("glUniformBlockBinding", None, 2, 1, 1),
        ("glFramebufferTexture2D", None, 0x8D40, 0x8CE0, 1, 1, 0),
        ("glNewList", None, 1, 0x1300),
        ("glPushAttrib", None, 0xFFFFF),
        ("glRotatef", None, 30.0, 0.0, 1.0, 0.0),
        ("glBegin", None, 4),
        ("glEnd", None),
        ("glPopAttrib", None),
        ("glEndList", None),
    ]
    frame = [
        ("glBindFramebuffer", None, 0x8D40, 1),
        ("glViewport", None, 0, 0, 8, 6),
        ("glUseProgram", None, 2),
        ("glUniformMatrix4fv", None, 3, 2, 0, [float(x) for x in 2 * PROJECTION]),
        ("glBindBufferRange", None, uniform_buffer, 1, 4, 0, 256),
        ("glBufferData", None, uniform_buffer, 256, matrix + bytes(16)),
        ("glMapBufferRange", 4096, uniform_buffer, 80, 64),
        ("memcpy", None, 4096, matrix),
        ("glDrawArrays", None),
        ("glDrawArrays", None),
        ("glClear", None, 0x100),
        ("glUseProgram", None, 0),
        ("glMatrixMode", None, 0x1701),
        ("glLoadMatrixf", None, [float(x) for x in PROJECTION]),
        ("glMatrixMode", None, 0x1700),
        ("glCallList", None, 1),
        ("glBegin", None, 4),
        ("glEnd", None),
        ("eglSwapBuffers", 1),
    ]
    return events(set_up + 2 * frame)
