package org.ofi4j.bridge;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/**
 * Gives each domain a libfabric.
 *
 * <p>libfabric reads its devices and settings once, and keeps them in global variables. So whatever needs others gets a
 * copy of the file under another name: the soft device, and EFA's same-host peer. Each domain that uses
 * shared memory has a copy to itself. shm lets the endpoints of one library share their mappings, which it neither
 * announces to the peer nor keeps after a close; endpoints of different copies meet as those of two processes do.
 *
 * <p>Nothing is ever unloaded. Threads: any.
 */
final class Libraries {
    private static final int MOST_COPIES = 256;
    private static final String SOFT_LOADER = "libofi4j-soft-loader.so";

    /** The name by which the loader needs libfabric. Each copy has one of the same length. */
    private static final String STAND_IN = "libofi4j-fabric-copy.so";

    /** The libraries that a further domain can use. An exclusive one leaves while it serves a domain. */
    private static final Map<Kind, ArrayDeque<Libfabric>> READY = new HashMap<>();

    private static boolean shimLoaded;
    private static @Nullable Libfabric installed;
    private static @Nullable Settings softDevice;
    private static int copies;

    private record Kind(boolean soft, boolean sameHostPeer, boolean exclusive, boolean ownCopies) {
        static Kind of(Settings settings) {
            boolean exclusive = settings.needsOwnLibrary();
            return new Kind(settings.soft(), settings.usesSameHostPeer(), exclusive, exclusive && settings.guarded());
        }
    }

    private Libraries() {}

    /** A started library for a target, to be {@linkplain #giveBack given back}. A failure is not remembered. */
    static synchronized Libfabric take(Settings settings) {
        if (settings.soft() && softDevice != null) {
            requireSame("bind", softDevice.bind(), settings.bind());
            requireSame("rdma", softDevice.rdma(), settings.rdma());
            requireSame("datapath", softDevice.dataPath(), settings.dataPath());
            requireSame("limits", softDevice.limits(), settings.limits());
        }
        Kind kind = Kind.of(settings);
        ArrayDeque<Libfabric> ready = READY.computeIfAbsent(kind, unused -> new ArrayDeque<>());
        try {
            if (ready.isEmpty()) {
                ready.add(kind.soft ? startSoft(kind, settings) : start(kind, null));
            }
            return kind.exclusive ? ready.removeFirst() : ready.getFirst();
        } catch (FileSystemException e) { // Its own message is often no more than a path.
            throw new FabricException(
                    ErrorCode.ENODATA,
                    settings.name() + " is unavailable: cannot copy a library, which must be readable, to"
                            + " java.io.tmpdir, which must be a writable folder: " + e,
                    e);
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

    static synchronized void giveBack(Settings settings, Libfabric library) {
        if (settings.needsOwnLibrary()) {
            requireNonNull(READY.get(Kind.of(settings))).addLast(library);
        }
    }

    private static void requireSame(String key, String inForce, String asked) {
        if (!inForce.equals(asked)) {
            throw new FabricException(
                    ErrorCode.EBUSY,
                    "a process has one soft device, and an earlier target started it with " + key + "=" + inForce
                            + ": open " + key + "=" + asked + " in another process");
        }
    }

    /** It stays loaded even if only copies run, so that they find the libraries that it needs. */
    @SuppressWarnings("restricted")
    private static Libfabric installed() throws IOException {
        if (!shimLoaded) {
            System.load(NativeFiles.own("libofi4j-bridge.so").toString());
            shimLoaded = true;
        }
        if (installed == null) {
            FatalVariables.refuse(System.getenv());
            String file = NativeFiles.libfabric();
            long handle = Shim.libraryOpen(file);
            if (handle < 0) {
                throw new IOException("cannot load " + file + ": " + Shim.cause()
                        + ". Install libfabric (\"./ofi4j test\" does), or name its file in OFI4J_LIBFABRIC");
            }
            installed = new Libfabric(handle, Shim.libraryFile(handle), false);
        }
        return installed;
    }

    private static Libfabric startSoft(Kind kind, Settings settings) throws IOException {
        if (!installed().isAtLeast(2, 0)) {
            throw new IOException("the soft device needs libfabric 2.x, not " + installed()
                    + ". \"./ofi4j test\" gets one, or name its file in OFI4J_LIBFABRIC");
        }
        Path loader = NativeFiles.own(SOFT_LOADER);
        String device = NativeFiles.own("libofi4j-soft-device.so").toString();
        if (Shim.softDeviceStart(device, settings.bind(), settings.rdma(), settings.dataPath(), settings.limits())
                < 0) {
            throw new IOException("cannot start the soft device: " + Shim.cause());
        }
        softDevice = settings;
        try {
            return start(kind, loader);
        } finally {
            Shim.softDeviceSettle();
        }
    }

    private static Libfabric start(Kind kind, @Nullable Path loader) throws IOException {
        Libfabric library = installed();
        if (kind.soft || kind.sameHostPeer || kind.exclusive) {
            library = new Libfabric(loadCopy(Path.of(library.file), loader), library.file, kind.ownCopies);
        }
        Shim.libraryStart(library.handle, Shim.bit(kind.sameHostPeer), Shim.bit(kind.ownCopies));
        return library;
    }

    /** A loader is an empty library that needs first the soft device and then the copy, which thus binds to it. */
    private static long loadCopy(Path libfabric, @Nullable Path loader) throws IOException {
        if (copies == MOST_COPIES) {
            throw new FabricException(
                    ErrorCode.ENOMEM, "a process holds at most " + MOST_COPIES + " domains on shared memory at a time");
        }
        String name = String.format(Locale.ROOT, "libofi4j-fabric-%04d.so", copies);
        Path folder = Files.createTempDirectory("ofi4j-libfabric");
        try {
            Path file = Files.copy(libfabric, folder.resolve(name));
            if (loader != null) {
                String bytes = Files.readString(loader, StandardCharsets.ISO_8859_1);
                file = folder.resolve(SOFT_LOADER);
                Files.writeString(file, bytes.replace(STAND_IN, name), StandardCharsets.ISO_8859_1);
            }
            long handle = Shim.libraryOpen(file.toString());
            if (handle < 0) {
                throw new IOException("cannot load a copy of libfabric: " + Shim.cause()
                        + ". java.io.tmpdir must allow programs to run");
            }
            copies++;
            return handle;
        } finally {
            Files.deleteIfExists(folder.resolve(name));
            Files.deleteIfExists(folder.resolve(SOFT_LOADER));
            Files.delete(folder);
        }
    }
}
