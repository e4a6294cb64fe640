/* What the generated JNI code includes: the shim, and the one call that needs the JVM. */
#ifndef OFI4J_JNI_H
#define OFI4J_JNI_H

#include <jni.h>

#include "ofi4j_shim.h"

static inline jobject ofi4j_memory_view(JNIEnv *env, jclass, jlong address, jint length)
{
    return env->NewDirectByteBuffer(reinterpret_cast<void *>(address), length);
}

#endif
