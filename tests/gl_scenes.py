"""Small OpenGL programs for apitrace to record: gl_scenes.py SCENE FRAMES

Uniforms have names that say nothing. Each scene's docstring tells which are the camera's.
"""

import contextlib
import ctypes
import sys

import numpy as np

WIDTH, HEIGHT, SHADOW_SIZE = 160, 120, 64
TRIANGLES, FLOAT, TEXTURE_2D, FRAMEBUFFER = 4, 0x1406, 0x0DE1, 0x8D40
ARRAY_BUFFER, UNIFORM_BUFFER, DYNAMIC_DRAW = 0x8892, 0x8A11, 0x88E8
COLOUR_AND_DEPTH, DEPTH_TEST, LESS, EQUAL, AT_MOST = 0x4100, 0x0B71, 0x0201, 0x0202, 0x0203
QUADS, MODELVIEW, PROJECTION, COMPILE, CLIP_PLANE = 7, 0x1700, 0x1701, 0x1300, 0x3000
DEPTH_BIT, ENABLE_BIT, OLD_GLSL = 0x100, 0x2000, "420 compatibility"


class Library:
    """Calls by name without the prefix. Arrays are passed by address."""

    def __init__(self, prefix):
        self.prefix = prefix
        self.find = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
        self.find.restype = ctypes.c_void_p

    def __getattr__(self, name):
        def convert(value):
            if isinstance(value, np.ndarray):
                return ctypes.c_void_p(value.ctypes.data)
            if isinstance(value, int):
                return ctypes.c_ssize_t(value)
            return ctypes.c_float(value) if isinstance(value, float) else value

        gives_pointer = self.prefix == "egl" or name.startswith("Map")
        kind = ctypes.CFUNCTYPE(ctypes.c_ssize_t if gives_pointer else ctypes.c_int)
        function = kind(self.find((self.prefix + name).encode()))
        setattr(self, name, lambda *arguments: function(*map(convert, arguments)))
        return getattr(self, name)


egl, gl = Library("egl"), Library("gl")


def integers(*values):
    return np.array(values, np.int32)


def columns(*matrices, kind=np.float32):
    return np.array([np.transpose(matrix) for matrix in matrices], kind, order="C")


def open_window():
    """Gives the function that ends a frame."""
    surfaceless, opengl, end = 0x31DD, 0x30A2, 0x3038
    display = egl.GetPlatformDisplay(surfaceless, None, None)
    egl.Initialize(display, None, None)
    egl.BindAPI(opengl)
    config = np.zeros(1, np.int64)
    offscreen_with_depth = integers(0x3033, 1, 0x3040, 8, 0x3024, 8, 0x3025, 24, end)
    egl.ChooseConfig(display, offscreen_with_depth, config, 1, integers(0))
    size = integers(0x3057, WIDTH, 0x3056, HEIGHT, end)
    surface = egl.CreatePbufferSurface(display, int(config[0]), size)
    context = egl.CreateContext(display, int(config[0]), None, integers(end))
    assert egl.MakeCurrent(display, surface, surface, context) & 1
    return lambda: egl.SwapBuffers(display, surface)


def create(function):
    name = integers(0)
    function(1, name)
    return int(name[0])


def perspective(aspect=WIDTH / HEIGHT, near=0.5, far=50):
    depth = [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)]
    return np.array([[2 / aspect, 0, 0, 0], [0, 2, 0, 0], depth, [0, 0, -1, 0]])


def place(x, y, z, size=1.0, tilt=0.0):
    cos, sin = size * np.cos(tilt), size * np.sin(tilt)
    return np.array([[size, 0, 0, x], [0, cos, -sin, y], [0, sin, cos, z], [0, 0, 0, 1]])


def shader_sources(declarations, position, colour="1, 1, 1", fragment="", vertex="", version="420"):
    """For a chequered square from -1 to 1. `position` is GLSL that uses the corner `p`."""
    sources = {
        0x8B31: f"""#version {version}
            {declarations}
            layout(location = 0) in vec4 p; out vec2 uv; out vec4 extra;
            out gl_PerVertex {{ invariant vec4 gl_Position; }};
            void main() {{ uv = p.xy; extra = p; {vertex}; gl_Position = {position}; }}""",
        0x8B30: f"""#version 420
            in vec2 uv; in vec4 extra; out vec4 colour; uniform sampler2D image;
            void main() {{
                float tile = mod(floor(2 * uv.x) + floor(2 * uv.y), 2);
                colour = vec4(vec3({colour}) * (0.6 + 0.4 * tile), 1); {fragment};
            }}""",
    }
    return {stage: (ctypes.c_char_p * 1)(text.encode()) for stage, text in sources.items()}


class Pipeline:
    """Has a program for each stage. Uniforms go to that of the vertices."""

    def __init__(self, *parts):
        self.number = create(gl.GenProgramPipelines)
        sources = shader_sources(*parts)
        self.vertices, fragments = (gl.CreateShaderProgramv(s, 1, sources[s]) for s in sources)
        gl.UseProgramStages(self.number, 1, self.vertices)
        gl.UseProgramStages(self.number, 2, fragments)
        gl.ActiveShaderProgram(self.number, self.vertices)

    def use(self):
        gl.UseProgram(0)
        gl.BindProgramPipeline(self.number)


class Program:
    def __init__(self, *parts, **named_parts):
        self.number = gl.CreateProgram()
        for stage, source in shader_sources(*parts, **named_parts).items():
            shader = gl.CreateShader(stage)
            gl.ShaderSource(shader, 1, source, None)
            gl.CompileShader(shader)
            gl.AttachShader(self.number, shader)
        gl.LinkProgram(self.number)
        self.locations = {}

    def set(self, name, *matrices, as_rows=False):
        gl.UseProgram(self.number)
        if name not in self.locations:
            self.locations[name] = gl.GetUniformLocation(self.number, name.encode())
        upload = gl.UniformMatrix4fv if len(matrices[0]) == 4 else gl.UniformMatrix3fv
        data = np.array(matrices, np.float32) if as_rows else columns(*matrices)
        upload(self.locations[name], len(matrices), int(as_rows), data)
        return self

    def bind(self, block, binding):
        index = gl.GetUniformBlockIndex(self.number, block.encode())
        gl.UniformBlockBinding(self.number, index, binding)
        return self

    def draw(self, instances=1):
        gl.UseProgram(self.number)
        gl.DrawArraysInstanced(TRIANGLES, 0, 6, instances)


def begin():
    corners = np.array([-1, -1, 1, -1, 1, 1, -1, -1, 1, 1, -1, 1], np.float32)
    gl.BindVertexArray(create(gl.GenVertexArrays))
    gl.BindBuffer(ARRAY_BUFFER, create(gl.GenBuffers))
    gl.BufferData(ARRAY_BUFFER, corners.nbytes, corners, DYNAMIC_DRAW)
    gl.VertexAttribPointer(0, 2, FLOAT, 0, 0, None)
    gl.EnableVertexAttribArray(0)
    gl.Enable(DEPTH_TEST)


def texture_target(depth, size=(SHADOW_SIZE, SHADOW_SIZE)):
    """A framebuffer whose image stays bound as the texture."""
    texture, framebuffer = create(gl.GenTextures), create(gl.GenFramebuffers)
    inner, layout, attachment = (0x81A6, 0x1902, 0x8D00) if depth else (0x8058, 0x1908, 0x8CE0)
    gl.BindTexture(TEXTURE_2D, texture)
    gl.TexImage2D(TEXTURE_2D, 0, inner, *size, 0, layout, FLOAT, None)
    gl.TexParameteri(TEXTURE_2D, 0x2801, 0x2600)
    gl.BindFramebuffer(FRAMEBUFFER, framebuffer)
    gl.FramebufferTexture2D(FRAMEBUFFER, attachment, TEXTURE_2D, texture, 0)
    return framebuffer


def start_pass(framebuffer=0, size=(SHADOW_SIZE, SHADOW_SIZE)):
    gl.BindFramebuffer(FRAMEBUFFER, framebuffer)
    gl.Viewport(0, 0, *(size if framebuffer else (WIDTH, HEIGHT)))
    gl.Clear(COLOUR_AND_DEPTH)


def fill_buffer(buffer, data, mapped=False):
    gl.BindBuffer(UNIFORM_BUFFER, buffer)
    gl.BufferData(UNIFORM_BUFFER, data.nbytes, None, DYNAMIC_DRAW)
    if mapped:
        address = gl.MapBufferRange(UNIFORM_BUFFER, 0, data.nbytes, 2)
        ctypes.memmove(address, data.ctypes.data, data.nbytes)
        gl.UnmapBuffer(UNIFORM_BUFFER)
    else:
        gl.BufferSubData(UNIFORM_BUFFER, 0, data.nbytes, data)


def squares():
    """a: a red square at depth 2, a green one at 4 and a blue one at 8, which drift upwards.
    b: a grey patch of sky."""
    tint = "extra = vec4(equal(ivec4(gl_InstanceID), ivec4(0, 1, 2, 3)))"
    position = "a * vec4(p.xy * w / 12 + vec2(0, (gl_InstanceID - 1) * w / 4), -w, 1)"
    program = Program(
        "uniform mat4 a;", position, "extra", vertex=f"{tint}; float w = 2 << gl_InstanceID"
    )
    sky = Program("uniform mat4 b;", "(b * p).xyww", "0.2, 0.2, 0.2")
    gl.DepthFunc(AT_MOST)
    for frame in range(sys.maxsize):
        start_pass()
        program.set("a", perspective() @ place(0, 0.05 * frame, 0)).draw(3)
        sky.set("b", perspective() @ place(0.3, 0, -1, 0.1)).draw()
        yield


def forms():
    """a by the transpose flag; b as v * M; c[2]; the rows of d, in a mapped block; e[], 40 specks;
    f, in a buffer for each speck; g, out of view. The rest are models, normals and a HUD."""
    lens = perspective()
    flagged = Program(
        "uniform mat4 a; uniform mat3 n;", "a * p", "extra", vertex="extra.xyz = n[0]"
    )
    turned = Program("uniform mat4 b;", "vec4(p.xy / 2 + 1, -5, 1) * b", "0, 1, 0")
    array = Program("uniform mat4 c[3];", "c[2] * c[1] * c[0] * p", "1, 1, 0")
    block = """
        #define LIGHTS (1 + 1)
        struct Light { vec3 place; float power; vec2 size; };
        layout(std140) uniform D { /* 0 */ float time;
        #if defined(UNDEFINED) || LIGHTS > 2
            mat4 absent;
        #else
            Light lights[LIGHTS];
        #endif
            vec2 gap; layout(row_major) highp mat4 d; // 96
        };"""
    blocked = Program(block, "d * p", "0, 1, 1").bind("D", 1)
    swarm = Program("uniform mat4 e[40];", "e[gl_InstanceID] * p", "1, 0, 1")
    specks = Program("layout(std140) uniform F { mat4 f; };", "f * p").bind("F", 2)
    hidden = Program("uniform mat4 g;", "g * p")
    hud = Program("uniform mat4 h;", "h * p", "1, 0.5, 0")
    spots = np.random.default_rng(1).uniform([-3, -2, -9], [3, 2, -6], (52, 3))
    tiny = [lens @ place(*spot, size=0.05) for spot in spots]
    shared, *own = (create(gl.GenBuffers) for _ in range(13))
    while True:
        start_pass()
        flagged.set("a", lens @ place(-1, 1, -4, 0.4, 0.5), as_rows=True).set("n", np.eye(3)).draw()
        turned.set("b", lens.T).draw()
        array.set("c", place(-1, -1, 0, 0.5, 0.3), place(0, 0, -5), lens).draw()
        rows = (lens @ place(1, -1, -4, 0.4, -0.4)).astype(np.float32).ravel()
        fill_buffer(shared, np.concatenate([np.zeros(24, np.float32), rows]), mapped=True)
        gl.BindBufferBase(UNIFORM_BUFFER, 1, shared)
        blocked.draw()
        swarm.set("e", *tiny[:40]).draw(40)
        for buffer, matrix in zip(own, tiny[40:], strict=True):
            fill_buffer(buffer, columns(matrix))
            gl.BindBufferBase(UNIFORM_BUFFER, 2, buffer)
            specks.draw()
        hidden.set("g", lens @ place(30, 0, -4)).draw()
        hud.set("h", place(-0.8, 0.85, -0.9, 0.1)).draw()
        yield


def modern():
    """a, of doubles; b, of doubles in a block; c, after doubles in a block; d and e in pipelines;
    f and g in buffers that are written by name; h, in ten equal programs; i, written once and
    copied to its buffer in every frame. m is a model."""
    spots = [perspective() @ place(x, y, -4, 0.3, y / 2) for y in (-1, 1) for x in (-2, -1, 0, 1)]
    precise = Program("uniform dmat4 a;", "vec4(a * p)", "1, 0, 0")
    block = "layout(std140, binding = 1) uniform B { float time; dvec3 eye; dmat4 m, b; };"
    precise_block = Program(block, "vec4(b * m * p)", "0, 1, 0")
    block = "layout(std140, binding = 2) uniform C { dvec2 far[70]; double time; mat4 c; };"
    late = Program(block, "c * p", "0, 0, 1")
    bound, direct = Pipeline("uniform mat4 d;", "d * p"), Pipeline("uniform mat4 e;", "e * p")
    written = Program("layout(std140, binding = 3) uniform F { mat4 f; };", "f * p", "1, 1, 0")
    mapped = Program("layout(std140, binding = 4) uniform G { mat4 g; };", "g * p", "0, 1, 1")
    copied = Program("layout(std140, binding = 5) uniform I { mat4 i; };", "i * p")
    twins = [Program("uniform mat4 h;", "h * p", "1, 0, 1") for _ in range(10)]
    a = gl.GetUniformLocation(precise.number, b"a")
    d = gl.GetUniformLocation(bound.vertices, b"d")
    e = gl.GetProgramResourceLocation(direct.vertices, 0x92E1, b"e")
    staging, *buffers = (create(gl.CreateBuffers) for _ in range(6))
    gl.NamedBufferStorage(staging, 128, columns(np.eye(4), spots[7]), 0)
    for buffer in buffers:
        gl.NamedBufferStorage(buffer, 2048, None, 0x102)
    gl.BindBuffersBase(UNIFORM_BUFFER, 1, 5, integers(*buffers))
    while True:
        start_pass()
        gl.ProgramUniformMatrix4dv(precise.number, a, 1, 0, columns(spots[0], kind=float))
        gl.NamedBufferSubData(buffers[0], 64, 256, columns(place(0, 0, 0), spots[1], kind=float))
        gl.NamedBufferSubData(buffers[1], 1136, 64, columns(spots[2]))
        gl.NamedBufferSubData(buffers[2], 0, 64, columns(spots[3]))
        address = gl.MapNamedBufferRange(buffers[3], 0, 64, 2)
        ctypes.memmove(address, columns(spots[4]).tobytes(), 64)
        gl.UnmapNamedBuffer(buffers[3])
        gl.CopyNamedBufferSubData(staging, buffers[4], 64, 0, 64)
        for program in precise, precise_block, late, written, mapped, copied:
            program.draw()
        gl.ProgramUniformMatrix4fv(direct.vertices, e, 1, 0, columns(spots[5]))
        bound.use()
        gl.UniformMatrix4fv(d, 1, 0, columns(spots[6]))
        gl.DrawArrays(TRIANGLES, 0, 6)
        direct.use()
        gl.DrawArrays(TRIANGLES, 0, 6)
        for index, twin in enumerate(twins):
            twin.set("h", perspective() @ place(index / 2 - 2.2, 0, -5, 0.15)).draw()
        yield


def shadows():
    """a in the depth pass on the screen, but not in the shadow map; b, which must equal it.
    The light has the camera's near and far planes, and c looks the shadow up."""
    depth = Program("uniform mat4 a;", "a * p")
    lookup = "vec3 at = extra.xyz / extra.w / 2 + 0.5;"
    shade = "if (texture(image, at.xy).r < at.z - 0.004) colour.rgb *= 0.3"
    lit = Program("uniform mat4 b, c;", "b * p", fragment=lookup + shade, vertex="extra = c * p")
    shadow_map = texture_target(depth=True)
    camera, light = perspective(), perspective(1) @ place(-1.5, -1, -1)
    things = [place(0, 0, -7, 3, -0.6), place(0.3, 0.2, -4, 0.5, 0.3)]
    while True:
        gl.DepthFunc(LESS)
        for target, view in (shadow_map, light), (0, camera):
            start_pass(target)
            gl.ColorMask(0, 0, 0, 0)
            for thing in things:
                depth.set("a", view @ thing).draw()
            gl.ColorMask(1, 1, 1, 1)
        gl.DepthFunc(EQUAL)
        for thing in things:
            lit.set("b", camera @ thing).set("c", light @ thing).draw()
        yield


def story():
    """a throughout, with a texture that frame 2 draws; b in frames 10 to 19 only; c, which has
    planes of its own, until it flies out of view at frame 200."""
    paint = Program("", "p", "1, 0.5, 0.2")
    main = Program("uniform mat4 a;", "a * p", fragment="colour = texture(image, uv / 2 + 0.5)")
    guest = Program("uniform mat4 b;", "b * p", "0, 1, 0")
    leaver = Program("uniform mat4 c;", "c * p", "0, 0, 1")
    texture = texture_target(depth=False)
    for frame in range(sys.maxsize):
        if frame == 2:
            start_pass(texture)
            paint.draw()
        start_pass()
        main.set("a", perspective() @ place(0, 0, -5, 1, frame / 1000)).draw()
        if 10 <= frame < 20:
            guest.set("b", perspective() @ place(2, 0, -5, 0.5, 0.2)).draw()
        leaver.set("c", perspective(near=2) @ place(-2 - 50 * (frame >= 200), 0, -5, 0.5)).draw()
        yield


def flat():
    """An orthographic camera."""
    program = Program("uniform mat4 a;", "a * p")
    while True:
        start_pass()
        program.set("a", place(0, 0, 0, 0.5)).draw()
        yield


def bare():
    """A shader without matrices."""
    program = Program("", "p")
    while True:
        program.draw()
        yield


def doubles(*values):
    return map(ctypes.c_double, values)


def patch(colour, x, y, depth, size=1 / 12):
    """A square of the fixed-function pipeline, whose place and size are those at depth 1."""
    gl.Color3f(*map(float, colour))
    gl.Begin(QUADS)
    for across, up in (-1, -1), (1, -1), (1, 1), (-1, 1):
        gl.Vertex3d(*doubles((x + across * size) * depth, (y + up * size) * depth, -depth))
    gl.End()


def frustum(near=0.5, far=50):
    gl.MatrixMode(PROJECTION)
    gl.LoadIdentity()
    gl.Frustum(*doubles(-near * 2 / 3, near * 2 / 3, -near / 2, near / 2, near, far))
    gl.MatrixMode(MODELVIEW)


def three_patches(scale=1):
    """Like `squares`, from a camera that is not at the origin."""
    gl.PushMatrix()
    gl.Translated(*doubles(0, 0, -scale))
    for index, colour in enumerate(np.eye(3)):
        gl.PushMatrix()
        gl.Translated(
            *doubles(0, (index - 1) * (2 << index) * scale / 4, (1 - (2 << index)) * scale)
        )
        gl.Color3f(*map(float, colour))
        gl.Rectd(*doubles(*np.array([-1, -1, 1, 1]) * (2 << index) * scale / 12))
        gl.PopMatrix()
    gl.PopMatrix()


def fixed():
    """The fixed-function projection, set once, for all of these: a small sky round the camera, in a
    display list; red at depth 2, in a list too; green at 4, by a shader; blue at 8, by ftransform.
    A yellow HUD has a projection of its own."""
    reader = Program("", "gl_ModelViewProjectionMatrix * p", "0, 1, 0", version=OLD_GLSL)
    transformer = Program("", "ftransform()", "0, 0, 1", version=OLD_GLSL)
    sky, red = gl.GenLists(1), gl.GenLists(1)
    gl.NewList(sky, COMPILE)
    gl.PushAttrib(ENABLE_BIT)
    gl.Disable(DEPTH_TEST)
    patch([0.2] * 3, 0.3, 0, 1)
    gl.PopAttrib()
    gl.EndList()
    gl.NewList(red, COMPILE)
    patch([1, 0, 0], 0, -0.25, 2)
    gl.EndList()
    frustum()
    while True:
        start_pass()
        gl.UseProgram(0)
        gl.CallList(sky)
        gl.CallList(red)
        for program, model in (
            (reader, place(0, 0, -4, 1 / 3)),
            (transformer, place(0, 2, -8, 2 / 3)),
        ):
            gl.LoadMatrixf(columns(model))
            program.draw()
        gl.UseProgram(0)
        gl.LoadIdentity()
        gl.MatrixMode(PROJECTION)
        gl.PushMatrix()
        gl.LoadIdentity()
        gl.Ortho(*doubles(0, WIDTH, 0, HEIGHT, 0, 2))
        for _ in range(10):
            patch([1, 1, 0], 20, 20, 1, 8)
        gl.PopMatrix()
        gl.MatrixMode(MODELVIEW)
        yield


def careless():
    """The perspective is in the model-view matrix, turned upside down and back."""
    gl.MultTransposeMatrixd(perspective() @ np.diag([-1, -1, 1, 1]))
    gl.Rotatef(180.0, 0.0, 0.0, 2.0)
    while True:
        start_pass()
        three_patches()
        patch([0.2] * 3, 0.3, 0, 32)
        yield


def receding():
    """Each frame moves the scene away by 0.1, and frame 5 clips off what is nearer than 5."""
    frustum()
    gl.Enable(CLIP_PLANE)
    for frame in range(sys.maxsize):
        start_pass()
        gl.Translated(*doubles(0, 0, -0.1))
        if frame <= 5:
            gl.PushMatrix()
            gl.LoadIdentity()
            gl.Translated(*doubles(0, 0, -frame))
            gl.ClipPlane(CLIP_PLANE, np.array([0, 0, -1, 0], float))
            gl.PopMatrix()
        three_patches()
        yield


def panorama():
    """A flat backdrop without any matrix, a scene far beyond its near plane, and a yellow hand with
    units of its own. From frame 3 on there is only a menu."""
    backdrop = Program("", "p", "0.2, 0.2, 0.2")
    for frame in range(sys.maxsize):
        start_pass()
        gl.Disable(DEPTH_TEST)
        backdrop.draw()
        gl.Enable(DEPTH_TEST)
        gl.UseProgram(0)
        if frame < 3:
            frustum(0.05, 2000)
            three_patches(64)
            gl.Clear(DEPTH_BIT)
            frustum(0.1, 10)
            patch([1, 1, 0], 0.4, -0.3, 1)
        yield


@contextlib.contextmanager
def underlay():
    """Without the depth test, and moved off the camera."""
    gl.Disable(DEPTH_TEST)
    gl.PushMatrix()
    gl.Translatef(0.0, 0.0, -0.5)
    yield
    gl.PopMatrix()
    gl.Enable(DEPTH_TEST)


def arena(floor_first=True):
    """Before the scene and without depth, either a floor or a small sky that is not centred."""
    frustum()
    while True:
        start_pass()
        with underlay():
            for depth in (2.5, 3.5, 5.5, 7.5, 9.5) if floor_first else (0.5,):
                patch([0.5] * 3, *((0.3, -1 / depth) if floor_first else (0.9, 0)), depth, 0.04)
        three_patches()
        for post in range(6 * floor_first):  # most of the detail lies beyond the floor
            patch([0, 0.5, 0.5], 0.08 * post - 0.2, 0.42, 30, 0.02)
            patch([0, 0.5, 0.5], 0.08 * post - 0.2, -0.42, 30, 0.02)
        yield


def dome():
    return arena(floor_first=False)


def fading(depths=(2.2, 2.5, 2.8, 3.1)):
    """Before the scene and without depth, a floor that shows detail only close by."""
    frustum()
    while True:
        start_pass()
        with underlay():
            for row, depth in enumerate(depths):
                for x in 0.25, 0.4:
                    patch([0.5] * 3, x, 0.05 * row - 0.54, depth - 0.5, 0.02)
        three_patches()
        yield


def vault():
    """In its place a sky at about the same depths, which the scene reaches through."""
    return fading(depths=(3, 3.02, 3.04, 3.06))


def landscape(sky_tests_depth=False, scene_tests_depth=True, after=None):
    """A grey sky at depth 1 and the three patches, all from a camera at the origin."""
    frustum()
    for frame in range(sys.maxsize):
        start_pass()
        (gl.Enable if sky_tests_depth else gl.Disable)(DEPTH_TEST)
        for x in -0.25, 0.15, 0.5:
            patch([0.4] * 3, x, 0.42, 1, 0.05)
        if sky_tests_depth:
            gl.Clear(DEPTH_BIT)
        (gl.Enable if scene_tests_depth else gl.Disable)(DEPTH_TEST)
        for index in 2, 1, 0:
            for _ in range(1 if frame == 1 else 2):
                patch(np.eye(3)[index], 0, (index - 1) / 4, 2 << index)
        if after:
            after()
        yield


def sky_pass():
    """The depth is cleared after the sky, which in frame 1 has as many vertices as the scene."""
    return landscape(sky_tests_depth=True)


def painted():
    """Nothing tests depth."""
    return landscape(scene_tests_depth=False)


def visor(offset=0.0):
    """A yellow HUD comes last, close by, with the scene's projection and no depth test."""

    def hud():
        gl.Disable(DEPTH_TEST)
        gl.Translatef(offset, 0.0, 0.0)
        patch([1, 1, 0], 0.4 - offset / 0.625, -0.3, 0.625)
        gl.LoadIdentity()

    return landscape(after=hud)


def moved_visor():
    return visor(offset=0.4)


def editor():
    """A scene in one call, whose shader remaps the depth, and three handles on top of it."""
    remap = "a * (p + vec4(0, 0, -4, 0)); gl_Position.z = gl_Position.z / 2 - gl_Position.w"
    scene, handle = (
        Program("uniform mat4 a;", remap),
        Program("uniform mat4 b;", "b * p", "1, 0, 0"),
    )
    corners = np.tile(np.float32([-1, -1, 1, -1, 1, 1, -1, -1, 1, 1, -1, 1]), 10)
    gl.BufferData(ARRAY_BUFFER, corners.nbytes, corners, DYNAMIC_DRAW)
    while True:
        start_pass()
        scene.set("a", perspective() @ place(0, 0, -1))
        gl.DrawArrays(TRIANGLES, 0, 60)
        gl.Clear(DEPTH_BIT)
        for index in range(3):
            handle.set("b", perspective() @ place(1.5, index - 1, -5, 0.2)).draw()
        yield


def composite():
    """a draws into a texture, which is laid on the screen before b draws there."""
    first = Program("uniform mat4 a;", "a * p", "1, 0, 0")
    copy = Program("", "p", fragment="colour = texture(image, uv / 2 + 0.5)")
    second = Program("uniform mat4 b;", "b * p", "0, 1, 0")
    texture = texture_target(depth=False, size=(WIDTH, HEIGHT))
    while True:
        start_pass(texture, (WIDTH, HEIGHT))
        first.set("a", perspective() @ place(0, -0.5, -2, 0.3)).draw()
        start_pass()
        gl.Disable(DEPTH_TEST)
        copy.draw()
        gl.Enable(DEPTH_TEST)
        second.set("b", perspective() @ place(0, 1, -4, 0.6)).draw()
        yield


def sharing():
    """Each form of matrix is sent once, and draws a row of its own twice a frame, at depth 4: first
    red and then green. The second draws have texture 1."""
    shape = "vec4(p.xy / 6 + vec2(2 * side - 1, {}), -4, 1)"
    forms = {
        "uniform mat4 a;": "a * {}",
        "uniform dmat4 a;": "vec4(a * {})",
        "uniform vec4 a[4];": "mat4(a[0], a[1], a[2], a[3]) * {}",
        "layout(std140, binding = 1) uniform B { vec4 gap; layout(row_major) mat4 b; };": "b * {}",
        "uniform mat4  a;": "a * {}",
    }
    side, tint = "layout(location = 1) in float side;", "extra = vec4(1 - side, side, 0, 0)"
    parts = [
        (side + declaration, position.format(shape.format(row * 0.6 - 1.2)), "extra", "", tint)
        for row, (declaration, position) in enumerate(forms.items())
    ]
    programs, pipeline = [Program(*each) for each in parts[:4]], Pipeline(*parts[4])
    plain, precise, vectors = (program.number for program in programs[:3])
    lens, texture, buffer = perspective(), create(gl.GenTextures), create(gl.GenBuffers)
    a = {n: gl.GetUniformLocation(n, b"a") for n in (plain, precise, vectors, pipeline.vertices)}
    gl.ProgramUniformMatrix4fv(plain, a[plain], 1, 1, lens.astype(np.float32))
    gl.ProgramUniformMatrix4dv(precise, a[precise], 1, 0, columns(lens, kind=float))
    gl.ProgramUniform4fv(vectors, a[vectors], 4, columns(lens))
    gl.ProgramUniformMatrix4fv(pipeline.vertices, a[pipeline.vertices], 1, 0, columns(lens))
    fill_buffer(buffer, np.append(np.zeros(4), lens).astype(np.float32))
    gl.BindBufferBase(UNIFORM_BUFFER, 1, buffer)
    while True:
        start_pass()
        for second in 0, 1:
            gl.VertexAttrib1f(1, float(second))
            gl.BindTexture(TEXTURE_2D, second * texture)
            for program in programs:
                program.draw()
            pipeline.use()
            gl.DrawArrays(TRIANGLES, 0, 6)
        yield


def unseen():
    """It draws off screen only."""
    program = Program("uniform mat4 a;", "a * p")
    texture = texture_target(depth=False)
    while True:
        start_pass(texture)
        program.set("a", perspective() @ place(0, 0, -4)).draw()
        start_pass()
        yield


if __name__ == "__main__":
    end_frame = open_window()
    begin()
    for _ in zip(range(int(sys.argv[2])), globals()[sys.argv[1]](), strict=False):
        end_frame()
