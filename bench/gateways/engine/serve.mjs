/** The scripted engine's process. */
import './grpc.mjs'
import './http.mjs'
