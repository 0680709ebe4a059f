/* The aligner's inner loops. Each has a twin in NumPy, in the module that calls it, which explains
 * the work and is the reference. The caller gives the results their room. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <math.h>
#include <stdint.h>

enum { MOST_TERMS = 32, LONGEST_SPAN = 5 };
#define LENGTH(view, type) ((view).len / (Py_ssize_t)sizeof(type))

static inline double sum_of_logs(const double *terms, Py_ssize_t count) {
    double high = terms[0], sum = 0;
    for (Py_ssize_t at = 1; at < count; at++) high = terms[at] > high ? terms[at] : high;
    for (Py_ssize_t at = 0; at < count; at++) /* -inf less -inf fails the test too */
        if (terms[at] - high > -30) sum += terms[at] == high ? 1 : exp(terms[at] - high);
    return sum > 1 ? high + log(sum) : high;
}

static PyObject *sum_ways(PyObject *Py_UNUSED(self), PyObject *arguments) {
    Py_buffer in[3];
    double opening, each, terms[MOST_TERMS];
    int backward;
    if (!PyArg_ParseTuple(arguments, "y*y*w*ddp", in, in + 1, in + 2, &opening, &each, &backward))
        return NULL;
    const int32_t *others = in[0].buf;
    const float *odds = in[1].buf;
    double(*ways)[3] = in[2].buf;
    Py_ssize_t nodes = LENGTH(in[2], double[3]) - 1, kinds = LENGTH(in[1], float) / nodes;
    for (Py_ssize_t step = 0; step < nodes; step++) {
        Py_ssize_t node = backward ? nodes - 1 - step : step;
        double *here = ways[node];
        for (Py_ssize_t kind = 0; kind < kinds; kind++)
            terms[3 + kind] = ways[others[kind * nodes + node]][0] + odds[kind * nodes + node];
        for (int gap = 1; gap < 3; gap++) {
            here[gap] = ways[others[(gap - 1) * nodes + node]][gap] + each;
            terms[gap] = here[gap] + opening;
        }
        terms[0] = here[0];
        terms[0] = here[0] = sum_of_logs(terms, 3 + kinds);
        for (int gap = 1; gap < 3; gap++) terms[1] = here[gap], here[gap] = sum_of_logs(terms, 2);
    }
    for (int at = 0; at < 3; at++) PyBuffer_Release(in + at);
    return Py_BuildValue("");
}

static PyObject *sum_matches(PyObject *Py_UNUSED(self), PyObject *arguments) {
    Py_buffer in[6];
    if (!PyArg_ParseTuple(arguments, "y*y*y*y*y*w*", in, in + 1, in + 2, in + 3, in + 4, in + 5))
        return NULL;
    const uint8_t *levels = in[0].buf;
    const int64_t *places = in[1].buf, *firsts = in[2].buf, *steps = in[3].buf;
    const float(*weights)[2] = in[4].buf;
    float(*sums)[LONGEST_SPAN][2] = in[5].buf;
    Py_ssize_t nodes = LENGTH(in[3], int64_t);
    for (Py_ssize_t node = 0; node < nodes; node++) {
        int64_t words = firsts[node + 1] - firsts[node], other = node;
        uint8_t best[UINT8_MAX] = {0};
        for (int span = 0; span < LONGEST_SPAN; span++) {
            double hits = 0, slope = 0;
            for (int64_t word = 0; word < words; word++) {
                uint8_t level = other < nodes ? levels[firsts[other] + word] : 0;
                const float *weight = weights[places[firsts[node] + word]];
                best[word] = level = level > best[word] ? level : best[word];
                hits += (float)(level * weight[0]), slope += (float)(level * weight[1]);
            }
            sums[node][span][0] = (float)hits, sums[node][span][1] = (float)slope;
            other = other < nodes ? steps[other] : nodes;
        }
    }
    for (int at = 0; at < 6; at++) PyBuffer_Release(in + at);
    return Py_BuildValue("");
}

static PyMethodDef methods[] = {
    {"sum_ways", sum_ways, METH_VARARGS, NULL},
    {"sum_matches", sum_matches, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_links", .m_methods = methods};

PyMODINIT_FUNC PyInit__links(void) { return PyModuleDef_Init(&module); }
