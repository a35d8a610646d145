//! An episode's tools over MCP. The URL names the episode, so there are no sessions, in any version of the protocol.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value as Json;

use super::hosts::Hosts;
use super::refusal::Refusal;
use crate::eval::chat::ToolSchema;

#[derive(Clone)]
struct Tools {
    hosts: Arc<Hosts>,
    key: String,
}

/// The guard has seen the request's headers already.
pub async fn answer(hosts: Arc<Hosts>, key: String, request: Request) -> Response {
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let (tools, sessions) = (Tools { hosts, key }, Arc::new(NeverSessionManager::default()));
    let service = StreamableHttpService::new(move || Ok(tools.clone()), sessions, config.disable_allowed_hosts());
    service.handle(request).await.map(Body::new)
}

fn error(refusal: Refusal) -> ErrorData {
    match refusal.status.is_server_error() {
        true => ErrorData::internal_error(refusal.message, None),
        false => ErrorData::invalid_request(refusal.message, None),
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("turnsmith", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let offered = self.hosts.tools(&self.key).await.map_err(error)?;
        let tools = ToolSchema::all_in(&offered).into_iter().map(|tool| {
            let schema = tool.parameters.as_object().cloned().unwrap_or_default();
            Tool::new(tool.name.to_string(), tool.description.clone(), Arc::new(schema))
        });
        let mut list = ListToolsResult::with_all_items(tools.collect());
        // Another episode offers other tools.
        (list.ttl_ms, list.cache_scope) = (Some(0), Some(CacheScope::Private));
        Ok(list)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Json::Object(request.arguments.unwrap_or_default());
        let answer = self.hosts.call(&self.key, request.name.into_owned(), arguments).await.map_err(error)?;
        let content = answer["content"].as_str().unwrap_or_default();
        let (is_fault, blocks) = (content.starts_with(r#"{"error":"#), vec![ContentBlock::text(content)]);
        let result = if is_fault { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) };
        Ok(result.into())
    }
}
