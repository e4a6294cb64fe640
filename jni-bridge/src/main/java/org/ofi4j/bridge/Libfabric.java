package org.ofi4j.bridge;

import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import java.nio.file.Files;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import java.nio.file.Path;
/**
 * A loaded libfabric. A process has at most two: the installed one, and a copy of it that sees the soft device in place
 * of rdma-core. Threads: any.
 */
final class Libfabric {
    private static final String SOFT_LOADER = "libofi4j-soft-loader.so";
    private static final String SOFT_COPY = "libofi4j-fabric-copy.so";

    private static boolean shimLoaded;
    private static @Nullable Libfabric installed;
    private static @Nullable Libfabric soft;

    final long handle;

    private final String file;
    private final int version;

    /** The settings under which it started its providers. */
    private @Nullable Settings first;

    private Libfabric(long handle, String file) {
        this.handle = handle;
        this.file = file;
        version = Shim.libraryVersion(handle);
    }

    /** The library for a target, loaded and started. A failure is not remembered. */
    static synchronized Libfabric of(Settings settings) {
        try {
            Libfabric library = settings.soft() ? soft(settings) : installed();
            library.start(settings);
            return library;
        } catch (IOException e) {
            throw new FabricException(ErrorCode.ENODATA, settings.name() + " is unavailable: " + e.getMessage(), e);
        } catch (UnsatisfiedLinkError e) {
            throw new FabricException(
                    ErrorCode.ENODATA,
                    settings.name() + " is unavailable: the bridge's library does not fit, so build native/ again: "
                            + e.getMessage(),
                    e);
        }
    }

    @SuppressWarnings("restricted")
    private static Libfabric installed() throws IOException {
        if (!shimLoaded) {
            System.load(NativeFiles.own("libofi4j-bridge.so").toString());
            shimLoaded = true;
        }
        if (installed == null) {
            String file = NativeFiles.libfabric();
            long handle = Shim.libraryOpen(file);
            if (handle < 0) {
                throw new IOException("cannot load " + file + ": " + Shim.cause()
                        + ". Install libfabric (\"./ofi4j test\" does), or name its file in OFI4J_LIBFABRIC");
            }
            installed = new Libfabric(handle, Shim.libraryFile(handle));
        }
        return installed;
    }

    private static Libfabric soft(Settings settings) throws IOException {
        if (soft == null) {
            // The original stays loaded, so that the copy finds the libraries that it needs.
            Libfabric original = installed();
            if (!original.isAtLeast(2, 0)) {
                throw new IOException("the soft device needs libfabric 2.x, not " + original
                        + ". \"./ofi4j test\" gets one, or name its file in OFI4J_LIBFABRIC");
            }
            Path loader = NativeFiles.own(SOFT_LOADER);
            String device = NativeFiles.own("libofi4j-soft-device.so").toString();
            if (Shim.softDeviceStart(device, settings.bind(), settings.rdma()) < 0) {
                throw new IOException("cannot start the soft device: " + Shim.cause());
            }
            try {
                Libfabric copy = new Libfabric(loadCopy(loader, Path.of(original.file)), original.file);
                copy.start(settings);
                soft = copy;
            } finally {
                Shim.softDeviceSettle();
            }
        }
        return soft;
    }

    private static long loadCopy(Path loader, Path libfabric) throws IOException {
        Path folder = Files.createTempDirectory("ofi4j-soft");
        try {
            Files.copy(libfabric, folder.resolve(SOFT_COPY));
            long handle = Shim.libraryOpen(
                    Files.copy(loader, folder.resolve(SOFT_LOADER)).toString());
            if (handle < 0) {
                throw new IOException("cannot load a copy of libfabric: " + Shim.cause()
                        + ". java.io.tmpdir must allow programs to run");
            }
            return handle;
        } finally {
            Files.deleteIfExists(folder.resolve(SOFT_COPY));
            Files.deleteIfExists(folder.resolve(SOFT_LOADER));
            Files.delete(folder);
        }
    }

    private void start(Settings settings) {
        if (first == null) {
            Shim.libraryStart(handle, Shim.bit(settings.sameHostPeer()));
            first = settings;
        }
        if (settings.soft()) {
            requireSame("bind", first.bind(), settings.bind());
            requireSame("rdma", first.rdma(), settings.rdma());
        }
        if (settings.fabric() == Fabric.EFA) {
            requireSame("shm", first.sameHostPeer() ? "on" : "off", settings.sameHostPeer() ? "on" : "off");
        }
    }

    private static void requireSame(String key, String inForce, String asked) {
        if (!inForce.equals(asked)) {
            throw new FabricException(
                    ErrorCode.EBUSY,
                    key + " holds for the whole process, and an earlier target made it " + inForce + ": open " + key
                            + "=" + asked + " first, or in another process");
        }
    }

    boolean isAtLeast(int major, int minor) {
        return version >= (major << Short.SIZE | minor);
    }

    String version() {
        return "libfabric " + (version >>> Short.SIZE) + "." + (version & 0xffff);
    }

    @Override
    public String toString() {
        return version() + " (" + file + ")";
    }
}
