/* What every compiled module is made of: UTF-8, and a call from Python. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t Byte;
typedef Py_ssize_t Size;

/* ---- UTF-8 ---- */

#define CODE_POINTS 0x110000
#define CONTINUES(byte) (((byte) & 0xC0) == 0x80)
#define IS_SURROGATE(code) ((code) >> 11 == 0xD800 >> 11)

/* The code point at `*at`, which moves past it; or -1 and one byte on, if it is not UTF-8. */
static inline int32_t decode(const Byte **at, const Byte *end) {
    const Byte *b = (*at)++;
    if (b[0] < 0x80) return b[0];
    if (b[0] < 0xC2 || end - b < 2 || !CONTINUES(b[1])) return -1;
    if (b[0] < 0xE0) return *at += 1, (b[0] & 31) << 6 | (b[1] & 63);
    if (end - b < 3 || !CONTINUES(b[2])) return -1;
    int32_t code = (b[0] & 15) << 12 | (b[1] & 63) << 6 | (b[2] & 63);
    if (b[0] < 0xF0) return code < 0x800 || IS_SURROGATE(code) ? -1 : (*at += 2, code);
    if (b[0] > 0xF4 || end - b < 4 || !CONTINUES(b[3])) return -1;
    code = code << 6 | (b[3] & 63);
    return code < 0x10000 || code >= CODE_POINTS ? -1 : (*at += 3, code);
}

/* ---- Arguments and results ---- */

/* A function's arguments, by their places. `call` lets go of all this afterwards. */
enum { MOST_ARGUMENTS = 9 };
typedef struct {
    Py_buffer buffers[MOST_ARGUMENTS];
    double floats[MOST_ARGUMENTS];
    Size number;
    PyObject *list;
    void *room;
} Call;
#define ARRAY(place) (call->buffers[place].buf)
#define LENGTH(place, type) (call->buffers[place].len / (Size)sizeof(type))

/* Memory that lasts until the function returns. */
static inline void *room(Call *call, Size size) {
    if (!(call->room = PyMem_Malloc(size))) PyErr_NoMemory();
    return call->room;
}

static inline void *zeros(Call *call, Size size) {
    return room(call, size) ? memset(call->room, 0, size) : NULL;
}

static inline PyObject *bytes_between(const Byte *first, const Byte *end) {
    return PyBytes_FromStringAndSize((const char *)first, end - first);
}

/* Python makes the arrays, so these checks only keep a mistake there from corrupting memory. */
static inline PyObject *misfit(void) {
    PyErr_SetString(PyExc_ValueError, "the offsets or the table do not fit the text");
    return NULL;
}

/* ---- The module ---- */

/* `kinds` has a letter for each argument: a buffer to read or to write, a number, a float or a
 * list. */
static PyObject *call(PyObject *(*function)(Call *), const char *kinds, PyObject *arguments) {
    Call given = {0};
    Size count = strlen(kinds);
    if (PyTuple_Size(arguments) != count) PyErr_Format(PyExc_TypeError, "takes %zd values", count);
    for (Size i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *item = PyTuple_GetItem(arguments, i);
        if (kinds[i] == 'n') PyArg_Parse(item, "n", &given.number);
        else if (kinds[i] == 'f') PyArg_Parse(item, "d", &given.floats[i]);
        else if (kinds[i] == 'l') PyArg_Parse(item, "O!", &PyList_Type, &given.list);
        else PyObject_GetBuffer(item, &given.buffers[i], kinds[i] == 'w' ? PyBUF_WRITABLE : 0);
    }
    PyObject *result = PyErr_Occurred() ? NULL : function(&given);
    while (count--) PyBuffer_Release(&given.buffers[count]);
    PyMem_Free(given.room);
    return result;
}

#define WRAPPER(name, kinds)                                                                      \
    static PyObject *call_##name(PyObject *Py_UNUSED(module), PyObject *arguments) {              \
        return call(name, kinds, arguments);                                                      \
    }
#define METHOD(name, kinds) {#name, call_##name, METH_VARARGS, NULL},

/* `FUNCTIONS(WITH)` has `WITH(name, kinds)` for each of the module's functions. */
#define MODULE(name, FUNCTIONS)                                                                   \
    FUNCTIONS(WRAPPER)                                                                            \
    static PyMethodDef table[] = {FUNCTIONS(METHOD){NULL, NULL, 0, NULL}};                        \
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = #name, .m_methods = table}; \
    PyMODINIT_FUNC PyInit_##name(void) { return PyModuleDef_Init(&definition); }
